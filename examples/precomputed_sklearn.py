"""Feed a graph kernel to scikit-learn's own estimators, as a precomputed Gram and as a step of a Pipeline."""

from pathlib import Path

from sklearn.decomposition import KernelPCA
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from structkern import WeisfeilerLehman, read_dataset

graphs = read_dataset(Path(__file__).parents[1] / "datasets" / "RINGS")
X_train, X_test, y_train, y_test = train_test_split(graphs.X, graphs.y, stratify=graphs.y, random_state=0)

# By hand. A test Gram has one row for each test sample and one column for each training sample.
kernel = WeisfeilerLehman(2)
gram = kernel(X_train)
by_hand = SVC(kernel="precomputed").fit(gram, y_train).score(kernel(X_test, X_train), y_test)
print(f"SVC on a Gram: test accuracy {by_hand:.1%}")

coordinates = KernelPCA(2, kernel="precomputed").fit_transform(gram)
print(f"KernelPCA places the first graph at {coordinates[0].round(2)}")

# In a Pipeline the kernel is a transformer, so that one search tunes it along with the SVM.
pipeline = Pipeline([("kernel", WeisfeilerLehman()), ("svm", SVC(kernel="precomputed"))])
search = GridSearchCV(pipeline, {"kernel__iterations": [0, 1, 2], "svm__C": [1, 10]}).fit(X_train, y_train)
tuned = search.score(X_test, y_test)
print(f"The search chose {search.best_params_}: test accuracy {tuned:.1%}")
