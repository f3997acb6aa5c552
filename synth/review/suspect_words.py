"""Words that may cause noise: those correlated with flags, then those that the noise score blames."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator

from scipy.stats import hypergeom

from synth.pairs import rules
from synth.pairs.traits import word_key
from synth.rewriting.grammar import FUNCTION_WORDS
from synth.words.english import plural_of

BY_CHANCE = 0.02  # the largest p-value of Fisher's test
LEAST_BLAMED = 0.5  # of the pairs that say a word

# Nobody looked at the pairs that a rule flagged, so they are no evidence.
_FLAGGED_ALONE = """status = 'flagged' AND EXISTS (
    SELECT 1 FROM verdicts CROSS JOIN standing_actions ON standing_actions.id = action
    WHERE pair_id = pairs.id AND verdicts.status = 'flagged' AND group_kind IS NULL)"""


def is_content_word(word: str) -> bool:
    return word not in FUNCTION_WORDS


def suspect_words(connection: sqlite3.Connection, set_name: str) -> list[str]:
    """Their keys, most suspect first."""
    ranked = [key for _, key in sorted(_flagged_often(connection, set_name))]
    return list(dict.fromkeys([*ranked, *_blamed(connection, set_name)]))


def _flagged_often(connection: sqlite3.Connection, set_name: str) -> Iterator[tuple[float, str]]:
    """The pairs of one host share their captions, so hosts are what is counted."""
    words: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    flagged: defaultdict[str, set[str]] = defaultdict(set)
    for novel, host, said, is_flagged in connection.execute(
        f"""SELECT novel, key, words, {_FLAGGED_ALONE}
            FROM sources CROSS JOIN pairs USING (row) CROSS JOIN traits USING (row)
            WHERE kind = 'host' AND set_name = ? AND selected = 1 AND (status != 'flagged' OR {_FLAGGED_ALONE})""",
        (set_name,),
    ):
        words[novel][host].update(said.split())
        if is_flagged:
            flagged[novel].add(host)
    for novel, bad_hosts in flagged.items():
        hosts, own = words[novel], {*novel.split(), *plural_of(novel).split()}
        in_all = Counter(word for said in hosts.values() for word in said)
        for word, count in Counter(word for host in bad_hosts for word in hosts[host]).items():
            if count > 1 and is_content_word(word) and word not in own:
                chance = hypergeom.sf(count - 1, len(hosts), in_all[word], len(bad_hosts))
                if chance <= BY_CHANCE:
                    yield chance, word_key(novel, word)


def _blamed(connection: sqlite3.Connection, set_name: str) -> Iterator[str]:
    """Words that the noise score blames in most pairs that say them, unless reviewers mostly accept those."""
    for key, blamed in connection.execute(
        """SELECT key, count(*) FROM sources CROSS JOIN pairs USING (row)
           WHERE kind = 'word' AND set_name = ? AND selected = 1 GROUP BY key
           HAVING sum(status = 'unreviewed') > 1 AND sum(status = 'accepted') <= sum(status = 'flagged') + 1
           ORDER BY avg(noise) * count(*) / (count(*) + 2) DESC, key LIMIT 50""",
        (set_name,),
    ).fetchall():
        _, word = json.loads(key)
        source, values = rules.coverage("word", key)
        query = f"SELECT count(*) FROM {source} AND set_name = ? AND selected = 1"
        if (
            is_content_word(word)
            and blamed >= LEAST_BLAMED * connection.execute(query, (*values, set_name)).fetchone()[0]
        ):
            yield key
