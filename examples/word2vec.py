"""Trains skip-gram word vectors with negative sampling on a UTF-8 text file.

Needs opkiln and tqdm. Debian's bible-kjv holds a public-domain text:

    bible gen1:1-rev22:21 > kjv.txt
    python examples/word2vec.py kjv.txt --similar king water three
"""

import argparse
import re
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import opkiln as ok
from tqdm import tqdm

# Larger batches would add up too many steps for one frequent word.
BATCH = 256
# Words that are more frequent than this are mostly skipped.
COMMON_SHARE = 1e-3


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is under 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("text", type=Path)
    for name, default, meaning in [
        ("epochs", 5, "passes over the text"),
        ("width", 64, "numbers in a vector"),
        ("window", 5, "words on each side that count as context"),
        ("negatives", 5, "noise words for each true one"),
        ("min-count", 5, "rarer words are dropped"),
    ]:
        parser.add_argument(
            f"--{name}", type=positive, default=default, help=f"{meaning} (default: {default})"
        )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--similar", nargs="+", default=[], metavar="WORD", help="list neighbours")
    return parser.parse_args()


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def read_corpus(path: Path, min_count: int) -> tuple[list[str], np.ndarray]:
    """The vocabulary, and the text as positions in it."""
    try:
        words = re.findall(r"[^\W\d_]+", fold(path.read_text(encoding="utf-8-sig")))
    except (OSError, UnicodeDecodeError) as error:
        sys.exit(f"cannot read '{path}' as UTF-8 text: {error}")
    vocabulary = [word for word, count in Counter(words).most_common() if count >= min_count]
    if len(vocabulary) < 2:
        sys.exit(f"'{path}' has under two words that occur {min_count} times; lower --min-count")
    ids = {word: number for number, word in enumerate(vocabulary)}
    return vocabulary, np.array([ids[word] for word in words if word in ids])


def draw_pairs(corpus: np.ndarray, window: int, rng: ok.Rng) -> np.ndarray:
    """Rows of a word and one near it, in random order. Nearer words pair more often."""
    keep = np.sqrt(COMMON_SHARE * corpus.size / np.bincount(corpus))
    kept = corpus[ok.ops.random_uniform(shape=corpus.shape, rng=rng) < ok.ops.take(keep, corpus)]
    reach = ok.ops.random_randint(1, window + 1, shape=kept.shape, rng=rng)
    pairs = np.concatenate(
        [
            np.stack([kept[:-gap], kept[gap:]], axis=1)[reach[gap:] >= gap]
            for gap in range(1, window + 1)
        ]
    )
    if not pairs.size:
        sys.exit("the text is too short to give a pair of words")
    return ok.ops.shuffle(np.concatenate([pairs, pairs[:, ::-1]]), rng=rng)


class Model:
    def __init__(self, counts: np.ndarray, width: int, negatives: int, rng: ok.Rng) -> None:
        shape = (counts.size, width)
        self.words = ok.ops.random_uniform(-0.5 / width, 0.5 / width, shape=shape, rng=rng)
        self.contexts = np.zeros_like(self.words)
        self.noise = ok.ops.alias_table(counts**0.75)
        self.signs = np.array([1] + [-1] * negatives, np.float32)
        self.rng = rng

    def learn(self, pairs: np.ndarray, rate: float) -> float:
        """Takes a step of gradient descent, and returns the sum of the losses before it."""
        centres = pairs[:, 0]
        noise = ok.ops.unigram_candidates_like(
            *self.noise, centres, shape=self.signs.size - 1, rng=self.rng
        )
        others = np.concatenate([pairs[:, 1:], noise], axis=1)
        word = ok.ops.take(self.words, centres)[:, None]
        context = ok.ops.take(self.contexts, others)

        margins = self.signs * (context @ word.mT)[..., 0]
        losses = np.logaddexp(0, -margins)
        pulls = (rate * self.signs * -np.expm1(-losses))[..., None]
        # Only the rows of this batch are touched.
        ok.ops.take_backward((pulls.mT @ context)[:, 0], centres, req="add", out=self.words)
        ok.ops.take_backward(pulls * word, others, req="add", out=self.contexts)
        return float(losses.sum())

    def find_neighbours(self, word: int) -> np.ndarray:
        directions = self.words / np.linalg.norm(self.words, axis=1, keepdims=True)
        return np.argsort(-directions @ directions[word])[1:6]


def main() -> None:
    arguments = parse_arguments()
    vocabulary, corpus = read_corpus(arguments.text, arguments.min_count)
    for word in arguments.similar:
        if fold(word) not in vocabulary:
            sys.exit(f"'{word}' occurs under {arguments.min_count} times in '{arguments.text}'")
    print(f"{corpus.size} words, {len(vocabulary)} different")

    rng = ok.Rng(arguments.seed)
    model = Model(np.bincount(corpus), arguments.width, arguments.negatives, rng)
    for epoch in range(arguments.epochs):
        pairs, loss = draw_pairs(corpus, arguments.window, rng), 0.0
        for first in tqdm(range(0, len(pairs), BATCH), f"epoch {epoch + 1}", leave=False):
            done = (epoch + first / len(pairs)) / arguments.epochs
            loss += model.learn(pairs[first : first + BATCH], 0.05 * (1 - done))
        print(f"epoch {epoch + 1}: loss {loss / len(pairs):.4f}")

    for word in arguments.similar:
        neighbours = model.find_neighbours(vocabulary.index(fold(word)))
        print(f"{word}: {', '.join(vocabulary[other] for other in neighbours)}")


if __name__ == "__main__":
    main()
