site_name: structkern
nav:
  - A first model: index.md
  - Which kernel: choosing.md
  - Samples: samples.md
  - Kernels: kernels.md
  - Solvers:
      - Support vector machines: svm.md
      - Ridge: ridge.md
      - Smoothing and densities: smoothing.md
      - Automatic choice: automatic.md
  - Using it:
      - scikit-learn recipes: scikit-learn.md
      - Data files: files.md
      - The command line: command-line.md
      - Saving and explaining: models.md
      - Large data: scale.md
      - Coming from other tools: migrating.md
  - Benchmarks: benchmarks.md
  - API: api.md
  - Contributing: architecture.md
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
            merge_init_into_class: true
            docstring_options: {warn_missing_types: false}
