"""Classify documents: read a file, tune an SVM on character n-grams, and predict new messages."""

from pathlib import Path

from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split

from structkern import KernelSVC, Spectrum, read_dataset

messages = read_dataset(Path(__file__).parents[1] / "datasets" / "messages.tsv")
X_train, X_test, y_train, y_test = train_test_split(messages.X, messages.y, stratify=messages.y, random_state=0)

model = KernelSVC(Spectrum(k=(1, 5), lowercase=True), C_grid=[0.1, 1, 10, 100]).fit(X_train, y_train)
accuracy = model.score(X_test, y_test)
print(f"Cross-validation chose C = {model.C_:g}; test accuracy {accuracy:.1%}\n")
print(classification_report(y_test, model.predict(X_test)))

new = ["I was charged twice, please refund me", "Where is my parcel? It never arrived", "I forgot my pasword"]
topics = model.predict(new)
for message, topic in zip(new, topics, strict=True):
    print(f"{topic:>10}: {message}")
