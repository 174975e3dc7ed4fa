"""Write the demo data sets beside this file. Needs RDKit; the same seed gives the same files."""

import csv
import itertools
import random
from pathlib import Path

from rdkit import Chem
from rdkit.Chem.Crippen import MolLogP

SEED = 0

REQUESTS = {
    "billing": [
        "I was charged twice for the {item}",
        "the invoice for my {item} shows the wrong amount",
        "why did you take {money} from my card {day}?",
        "still waiting for the refund on the {item}",
        "my discount code was not applied to the order",
        "can you email me a receipt for the {item}?",
        "the delivery fee should have been free, but I paid {money}",
        "my account says overdue although I paid {day}",
        "is tax included in the {money}?",
        "the payment keeps failing at checkout",
        "could I pay for the {item} in instalments?",
        "the price went up by {money} after I ordered",
    ],
    "delivery": [
        "my {item} has not arrived yet",
        "tracking says delivered {day} but there is no parcel",
        "can you send the {item} to my work address?",
        "the courier left the box out in the rain",
        "I paid {money} for express shipping and am still waiting",
        "when will the {item} be dispatched?",
        "nobody was home {day}, can the driver try again?",
        "only half of my order turned up",
        "the tracking link in your email shows nothing",
        "do you ship to the islands?",
        "my account shows the order stuck at the depot",
        "a neighbour signed for the {item} and I cannot find them",
    ],
    "account": [
        "I cannot log in since {day}",
        "the password reset email has not arrived",
        "please change the email address on my profile",
        "someone else seems to be using my account",
        "how do I remove a saved card from my profile?",
        "the app signs me out when I open my orders",
        "still waiting for the verification code",
        "please delete my account and my data",
        "my name shows wrong on the settings page",
        "I was locked out after ordering the {item}",
        "can you merge my two logins?",
        "stop sending me the newsletter",
    ],
}
FILLERS = {
    "item": ["kettle", "desk lamp", "rucksack", "headphones", "bike pump", "duvet", "monitor", "tent", "blender"],
    "money": ["£4.99", "£12", "€30", "$7.50", "£86", "€15.20"],
    "day": ["yesterday", "last week", "this morning", "last Friday", "two days ago"],
}
OPENINGS = ["", "", "", "Hi, ", "Hello. ", "Quick one: ", "Sorry to bother you, but ", "Third time asking: "]
CLOSINGS = ["", "", "", " Thanks!", " Please help.", " Not happy.", " Any news?", " Cheers", " It is urgent."]


def message(rng: random.Random, topic: str) -> str:
    """A request, at times with another from any topic, so that some messages cannot be told apart."""
    topics = [topic] + [rng.choice(list(REQUESTS))] * (rng.random() < 0.3)
    requests = dict.fromkeys(rng.choice(REQUESTS[name]) for name in rng.sample(topics, len(topics)))
    text = " and also ".join(requests).format(**{slot: rng.choice(words) for slot, words in FILLERS.items()})
    text = rng.choice(OPENINGS) + text + "." * (not text.endswith("?")) + rng.choice(CLOSINGS)
    typed = "".join(letter for letter in text if not (letter.isalpha() and rng.random() < 0.02))
    return typed.lower() if rng.random() < 0.3 else typed[0].upper() + typed[1:]


def write_messages(folder: Path, rng: random.Random) -> None:
    topics = rng.choices(list(REQUESTS), k=360)
    labelled = {message(rng, topic): topic for topic in topics}
    lines = ["label\ttext", *(f"{topic}\t{text}" for text, topic in labelled.items())]
    (folder / "messages.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def ring_graph(rng: random.Random, alternating: bool) -> tuple[list[int], list[tuple[int, int]]]:
    """Node labels and edges of a six-ring with branches. Both classes have the same labels, differently placed."""
    labels = [1, 2, 1, 2, 1, 2] if alternating else [1, 1, 1, 2, 2, 2]
    labels = [rng.randrange(3) if rng.random() < 0.1 else label for label in labels]
    edges = [(node, (node + 1) % 6) for node in range(6)]
    for node in range(6, rng.randint(9, 18)):
        labels.append(rng.choice([0, 0, 0, 1, 2]))
        edges.append((rng.randrange(node), node))
    return labels, edges


def write_rings(folder: Path, rng: random.Random) -> None:
    parts: dict[str, list] = {"A": [], "graph_indicator": [], "graph_labels": [], "node_labels": []}
    for graph in range(1, 201):
        alternating = rng.random() < 0.5
        labels, edges = ring_graph(rng, alternating)
        first = len(parts["node_labels"]) + 1
        parts["A"] += [f"{first + u}, {first + v}" for edge in edges for u, v in (edge, edge[::-1])]
        parts["graph_indicator"] += [graph] * len(labels)
        parts["graph_labels"].append(int(alternating))
        parts["node_labels"] += labels
    (folder / "RINGS").mkdir(exist_ok=True)
    for part, lines in parts.items():
        (folder / "RINGS" / f"RINGS_{part}.txt").write_text("".join(f"{line}\n" for line in lines), newline="\n")


CORES = [
    "c1cc({})ccc1{}",
    "c1cc({})cnc1{}",
    "c1nc({})ncc1{}",
    "c1cc({})sc1{}",
    "c1cc({})oc1{}",
    "c1cc2cc({})ccc2cc1{}",
    "c1cc2[nH]c({})cc2cc1{}",
    "C1CC({})CCC1{}",
    "C1CC({})OC1{}",
    "C1CC({})NCC1{}",
    "CC({})CC{}",
    "C({})C=CC{}",
]
GROUPS = ["C", "CC", "CCCC", "C(C)C", "O", "OC", "CO", "N", "N(C)C", "F", "Cl", "Br", "C#N", "C(F)(F)F", "C(=O)O"]
GROUPS += ["C(=O)N", "C(=O)OC", "S(=O)(=O)N", "[N+](=O)[O-]", "c3ccccc3", "N3CCOCC3"]


def write_molecules(folder: Path, rng: random.Random) -> None:
    choices = rng.sample(list(itertools.product(CORES, GROUPS, GROUPS)), 200)
    distinct = list(dict.fromkeys(Chem.CanonSmiles(core.format(*groups)) for core, *groups in choices))[:150]
    with (folder / "molecules.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "smiles", "logp"])
        for number, smiles in enumerate(distinct, 1):
            writer.writerow([f"M{number:03}", smiles, f"{MolLogP(Chem.MolFromSmiles(smiles)):.2f}"])


if __name__ == "__main__":
    for write in (write_messages, write_rings, write_molecules):
        write(Path(__file__).parent, random.Random(SEED))
