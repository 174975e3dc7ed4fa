"""A regular package, so that it wins over any other named ``tests`` that a peer library installs."""
