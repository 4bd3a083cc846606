"""What paired values show: means, ranks and tests, with the sentences that say so."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from daframe.reporting import significance
from daframe.reporting.pairing import PairedValues, some_of
from daframe.reporting.runs import ORACLE_MARK, is_share, lower_is_better
from daframe.reporting.significance import DECIMALS, LEVEL, Difference, Friedman
from daframe.reporting.tables import cell, mean_deviation
from daframe.wording import counted

INTERVAL = f"{1 - LEVEL:.0%} interval"


@dataclass(frozen=True)
class PairedTests:
    """`metric` is the metric's logged name, and `heading` the one to show. Oracles are neither ranked nor tested."""

    pairs: PairedValues
    metric: str
    heading: str
    baseline: str | None

    @cached_property
    def fair(self) -> pd.DataFrame:
        values = self.pairs.values
        return values[[name for name in values if not name.endswith(ORACLE_MARK)]].round(DECIMALS)

    @cached_property
    def ranks(self) -> pd.Series:
        """Each setting's mean rank; 1 is the best."""
        return self.fair.rank(axis=1, ascending=lower_is_better(self.metric)).mean()

    @cached_property
    def friedman(self) -> Friedman | None:
        """It needs three settings, and units that are independent."""
        units, settings = self.fair.shape
        if units < 2 or settings < 3 or self.pairs.overlaps.any():
            return None
        # Seeds with the same results are repeats, whatever their rows were.
        if self.pairs.unit == "seed" and len(self.fair.drop_duplicates()) < 2:
            return None
        return significance.friedman(self.fair.to_numpy())

    @cached_property
    def differences(self) -> dict[str, Difference]:
        if self.baseline is None:
            return {}
        values, overlaps = self.pairs.values, self.pairs.overlaps.to_numpy()
        gains = {name: (values[name] - values[self.baseline]).to_numpy() for name in self.fair if name != self.baseline}
        if self.pairs.unit == "seed":
            return {name: significance.resampled_t(own, overlaps) for name, own in gains.items()}
        return {name: significance.signed_rank(own) for name, own in gains.items()}

    @cached_property
    def p_values(self) -> pd.Series:
        """After Holm's correction. A difference that can't be tested still counts among the tests."""
        raw = pd.Series({name: found.p for name, found in self.differences.items()}, dtype=float)
        return pd.Series(significance.holm(raw.fillna(1).to_numpy()), raw.index).where(raw.notna())

    def columns(self) -> pd.DataFrame:
        """A row for each setting, as text."""
        table = pd.DataFrame({"mean": self.pairs.values.mean().map(self.as_value)})
        if len(self.ranks) > 1:
            table["mean rank"] = self.ranks.map("{:.2f}".format)
        if self.differences:
            found = pd.Series(self.differences)
            table["difference"] = found.map(lambda each: self._as_difference(each.mean))
            table[INTERVAL] = found.map(self._as_interval)
            table["higher/tied/lower"] = found.map(lambda each: "/".join(map(str, each.counts)))
            table["p (Holm)"] = self.p_values.dropna().map("{:.2g}".format)
        return table

    def as_value(self, value: float) -> str:
        return mean_deviation([value], is_share(self.metric))

    def _as_difference(self, value: float) -> str:
        return f"{100 * value:+z.1f}" if is_share(self.metric) else cell(value)

    def _as_interval(self, found: Difference) -> str | None:
        return None if np.isnan(found.low) else " to ".join(map(self._as_difference, (found.low, found.high)))

    def conclusion(self) -> str:
        """One sentence: who leads, by how much, and what is significant."""
        means, lower = self.fair.mean().round(DECIMALS), lower_is_better(self.metric)
        if len(means) < 2:
            return "There is nothing to compare: no two settings, oracles apart, were run on the same task and seed."
        leaders = list(means.index[means == (means.min() if lower else means.max())])
        who = f"{some_of(leaders)} {'have' if len(leaders) > 1 else 'has'} the {'lowest' if lower else 'highest'}"
        sentence = f"Over {counted(len(self.fair), self.pairs.unit)}, {who} mean {self.heading}, "
        sentence += self.as_value(means[leaders[0]])
        share = is_share(self.metric)
        sentence += "%" if share else ""
        if self.baseline not in leaders and (lead := self.differences.get(leaders[0])):
            sentence += f", {self._as_difference(lead.mean)}{' points' if share else ''} against {self.baseline}"
            sentence += f" ({INTERVAL} {interval})" if (interval := self._as_interval(lead)) else ""
        return f"{sentence}; {self._significant()}."

    def _significant(self) -> str:
        units, tests, unit = len(self.fair), len(self.differences), self.pairs.unit
        if not tests:
            return "no difference is tested, for lack of a baseline"
        if unit != "seed" and significance.least_p(units, tests) > LEVEL:
            return f"no difference can be significant with fewer than {significance.pairs_needed(tests)} {unit}s"
        if self.p_values.isna().all():
            return "the seeds amount to one observation, so no difference can be tested"
        significant = self.p_values.index[self.p_values <= LEVEL]
        better = [name for name in significant if self.differences[name].higher != lower_is_better(self.metric)]
        worse = [name for name in significant if name not in better]
        clauses = [
            f"{some_of(names)} {'are' if len(names) > 1 else 'is'} significantly {word}"
            for names, word in ((better, "better"), (worse, "worse"))
            if names
        ]
        if not clauses:
            return f"no setting differs significantly from {self.baseline} at the {LEVEL:.0%} level"
        return f"{' and '.join(clauses)} than {self.baseline} at the {LEVEL:.0%} level"

    def notes(self) -> list[str]:
        """The method of each figure in the tables."""
        notes = []
        if len(self.ranks) > 1:
            notes.append(f"Rank 1 is the {'lowest' if lower_is_better(self.metric) else 'highest'} value.")
        if self.friedman:
            notes.append(
                f"Friedman's test of equal ranks gives χ² = {self.friedman.statistic:.2f} and p ≈ {self.friedman.p:.2g}"
                f"; Nemenyi's critical difference is {self.friedman.critical_difference:.2f}."
            )
        if self.differences:
            notes += self._on_seeds() if self.pairs.unit == "seed" else self._on_signed_ranks()
        if self.p_values.notna().any():
            notes.append(
                f"Differences are from {self.baseline}. p is two-sided, with Holm's correction for "
                f"{counted(len(self.differences), 'test')}; each interval is Student's, without that correction."
            )
        return notes

    def _on_signed_ranks(self) -> list[str]:
        units, unit = len(self.fair), self.pairs.unit
        least = significance.least_p(units, len(self.differences))
        notes = [
            f"The unit is the {unit}: Wilcoxon's signed-rank test has {counted(units, 'pair')}, with which the "
            f"corrected p can't be below {least:.2g}."
        ]
        if least > LEVEL:
            notes.append("--unit seed tests across seeds instead, and speaks only of these tasks.")
        elif len(self.pairs.by_dataset) < units:
            notes.append("Tasks of one dataset are not independent; --unit dataset counts each dataset once.")
        return notes

    def _on_seeds(self) -> list[str]:
        overlaps = self.pairs.overlaps
        overlap = overlaps[overlaps < 1].max()
        test = "paired t-test"
        if overlap > 0:
            test = f"corrected resampled t-test, for draws that share {overlap:.0%} of their rows"
        notes = ["The unit is the seed, so the result speaks only of these tasks."]
        if self.p_values.notna().any():
            notes.append(f"The test is the {test}.")
        if untested := list(self.p_values.index[self.p_values.isna()]):
            notes.append(f"{some_of(untested)}: the seeds repeat one result or a whole domain, so they count once.")
        return notes
