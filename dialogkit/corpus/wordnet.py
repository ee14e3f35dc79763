"""WordNet similarity (equation 7 of Nio et al.), from the table that `compile_wordnet` makes."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from scipy.sparse import csr_array

from dialogkit.corpus.tokens import Tokens, tokenize

TABLE = Path(__file__).parent / "data" / "wordnet.parquet"
SYNSETS = 117_659  # in WordNet 3.0, numbered in the order of NLTK's `all_synsets`

# WordNet's morphology, by part of speech: an inflected ending, and what the lemma has in its place.
ENDINGS = {
    "n": [
        *[("s", ""), ("ses", "s"), ("ves", "f"), ("xes", "x"), ("zes", "z")],
        *[("ches", "ch"), ("shes", "sh"), ("men", "man"), ("ies", "y")],
    ],
    "v": [
        *[("s", ""), ("ies", "y"), ("es", "e"), ("es", "")],
        *[("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    ],
    "a": [("er", ""), ("est", ""), ("er", "e"), ("est", "e")],
    "r": [],
}


def similarity(first: Sequence[str], second: Sequence[str]) -> NDArray[np.float64]:
    """Equation 7 for each text of `first` with the text at the same place in `second`."""
    synsets = synset_matrix(tokenize([*first, *second]))
    return overlap(synsets[: len(first)], synsets[len(first) :])


def synset_matrix(tokens: Tokens) -> csr_array:
    """Texts by synsets: true where some word of the text has the synset."""
    return tokens.counts().astype(bool) @ word_synsets(tokens.vocabulary)


def overlap(first: csr_array, second: csr_array) -> NDArray[np.float64]:
    """Equation 7, row by row. Two empty sets score 0."""
    shared = np.diff(first.multiply(second).indptr)
    sizes = np.diff(first.indptr) + np.diff(second.indptr)
    return np.asarray(2 * shared / np.maximum(sizes, 1))


def word_synsets(words: Sequence[str]) -> csr_array:
    """Words by synsets, as NLTK's `wordnet.synsets` gives them."""
    forms = pa.array(words, pa.string())
    synsets = csr_array((len(forms), SYNSETS), dtype=bool)
    everyone = np.arange(len(forms))
    for part, (lemmas, irregular) in _table().items():
        regular = pc.invert(pc.is_in(forms, irregular.forms))  # no ending comes off an irregular form
        owners, stems = [everyone], [forms]
        for ending, replacement in ENDINGS[part]:
            inflected = pc.and_(regular, pc.ends_with(forms, ending))
            owners.append(np.flatnonzero(inflected.to_numpy(zero_copy_only=False)))
            stems.append(pc.replace_substring_regex(forms.filter(inflected), f"{ending}$", replacement))
        synsets += lemmas.synsets_of(pa.concat_arrays(stems), np.concatenate(owners), len(forms))
        synsets += irregular.synsets_of(forms, everyone, len(forms))
    return synsets


class _Entries:
    """Some rows of the table."""

    def __init__(self, rows: pa.Table) -> None:
        self.forms = rows["form"].combine_chunks()
        lists = rows["synsets"].combine_chunks()
        entries = (np.ones(len(lists.values), bool), lists.values.to_numpy(), lists.offsets.to_numpy())
        self.synsets = csr_array(entries, shape=(len(rows), SYNSETS))

    def synsets_of(self, forms: pa.Array, owners: NDArray[np.int64], words: int) -> csr_array:
        """Words by synsets, where each form that has an entry gives its synsets to the word that owns it."""
        rows = pc.index_in(forms, self.forms).fill_null(-1).to_numpy()
        found = rows >= 0
        places = (owners[found].astype(np.int32), rows[found])
        return csr_array((found[found], places), shape=(words, len(self.forms))) @ self.synsets


@cache
def _table() -> dict[str, tuple[_Entries, _Entries]]:
    """The lemmas and the irregular forms of each part of speech."""
    table = pq.ParquetFile(TABLE).read()
    parts = {part: table.filter(pc.equal(table["part"], part)) for part in ENDINGS}
    return {
        part: (_Entries(rows.filter(pc.invert(rows["irregular"]))), _Entries(rows.filter(rows["irregular"])))
        for part, rows in parts.items()
    }
