"""Compares Sluice with its peers, from the findings of one case."""

import statistics
from collections.abc import Mapping

from bench.figures import PEERS, Findings


def time_of(findings: Findings, contender: str) -> float | None:
    """Wrong results cost Sluice its time. A peer keeps its own, so that we never gain by that."""
    finding = findings.get(contender, {})
    return None if "mismatch" in finding and contender not in PEERS else finding.get("us")


def best_peer(findings: Findings) -> str | None:
    timed = [peer for peer in PEERS if time_of(findings, peer)]
    return min(timed, key=lambda peer: findings[peer]["us"], default=None)


def speed_up(findings: Findings, contender: str = "sluice") -> float | None:
    peer, time = best_peer(findings), time_of(findings, contender)
    return findings[peer]["us"] / time if peer and time else None


def mean_speed_up(rows: Mapping[str, Findings]) -> float | None:
    """The geometric mean. There is none if a row has no speed-up."""
    ratios = [ratio for findings in rows.values() if (ratio := speed_up(findings))]
    return statistics.geometric_mean(ratios) if ratios and len(ratios) == len(rows) else None


def without_detect(rows: Mapping[str, Findings]) -> dict[str, Findings]:
    return {name: findings for name, findings in rows.items() if not name.startswith("detect ")}


def memory_allowance(findings: Findings) -> int | None:
    """The padded graph's peak or, with no such peer, eager's and the results' unused capacity."""
    if "padded" in findings:
        return findings["padded"].get("peak_bytes")
    eager = findings.get("eager", {}).get("peak_bytes")
    unused = findings.get("memory", {}).get("unused_result_bytes")
    return None if eager is None or unused is None else eager + unused
