"""How alike two texts are, word by word."""

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from samewise.arrays import Floats, Ints
from samewise.evidence.columns import (
    Predicate,
    Strings,
    Text,
    codes,
    distinct,
    in_batches,
    in_order,
    together,
)
from samewise.evidence.text import words


def unit_tfidf(counts: csr_array, holders: Ints | Floats, documents: int) -> csr_array:
    """Rows of length 1, given how many of the documents hold each column's word."""
    weights = counts.copy()
    weights.data *= (np.log((1 + documents) / (1 + holders)) + 1)[weights.indices]
    weights.data /= np.repeat(np.sqrt(weights.multiply(weights).sum(axis=1)), np.diff(weights.indptr))
    return weights


def _word_counts(strings: Strings) -> csr_array:
    rows, found = words(strings)
    vocabulary, columns = in_order(found)
    return csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(strings), len(vocabulary)))


def _products(vectors: csr_array, a: Ints, b: Ints) -> Floats:
    """The dot products of pairs of rows; no evidence where either row is empty."""
    products = in_batches(lambda rows: vectors[a[rows]].multiply(vectors[b[rows]]).sum(axis=1), len(a))
    filled = np.diff(vectors.indptr) > 0
    return np.where(filled[a] & filled[b], products, np.nan)


def _shared_words(first: Text, second: Text) -> tuple[Floats, Floats, Floats]:
    """How many distinct words both have, and how many each has."""
    strings, a, b = together(first, second)
    present = _word_counts(strings).sign()
    sizes = np.diff(present.indptr).astype(np.float64)
    return _products(present, a, b), sizes[a], sizes[b]


def jaccard(first: Text, second: Text) -> Floats:
    both, left, right = _shared_words(first, second)
    return both / (left + right - both)


def containment(first: Text, second: Text) -> Floats:
    both, left, right = _shared_words(first, second)
    return both / np.minimum(left, right)


def tfidf_cosine(predicate: Predicate, first: Text, second: Text) -> Floats:
    corpus = predicate[-1]
    compared, a, b = together(first, second)
    strings, places = in_order(pa.concat_arrays([compared, distinct(corpus)]))
    counts = _word_counts(strings)
    copies = np.bincount(places[len(compared) :][codes(corpus)], minlength=len(strings))
    vectors = unit_tfidf(counts, counts.sign().T @ copies, len(corpus))
    return np.minimum(_products(vectors, places[a], places[b]), 1.0)
