"""The methods paragraph of a survey, from its real settings and counts."""

import re
from collections import Counter
from pathlib import PureWindowsPath

from arcwise.progress import counted, listed
from arcwise.study.recall import Recall
from arcwise.study.survey import Survey
from arcwise.version import __version__
from arcwise.workflows.record import Record


def methods(survey: Survey) -> str:
    """It states only what is known: a table from another program has no record of its search."""
    parts = [_effort(survey), _search(survey), _sampling(survey), _recall_method(survey)]
    parts += [_label(survey, label) for label in survey.labels]
    return " ".join(filter(None, [*parts, _agreement(survey), _histories(survey)]))


def _effort(survey: Survey) -> str:
    ends = [f"{day.day} {day:%B %Y}" for day in survey.dates]
    dates = ["", ", made on {}", ", made between {} and {}"][len(ends)].format(*ends)
    times = survey.schedule or (survey.record.schedule if survey.record else "")
    only = f" Only sound that was recorded {times} was used." * bool(times)
    if survey.schedule and survey.schedule != (survey.record and survey.record.schedule):
        only += " Precision and recall are those of all the sound that was searched, at any time."
    return (
        f"We searched {survey.length} of sound in {counted(len(survey.recordings), 'recording')} "
        f"from {counted(survey.sites_searched, 'site')}{dates}.{only}"
    )


def _search(survey: Survey) -> str:
    if not survey.records:
        return f"Hits were summarised with arcwise {__version__}, taking each recording as searched whole."
    return " ".join(dict.fromkeys(map(_settings, survey.records)))


def _settings(record: Record) -> str:
    examples = listed([f"{counted(count, 'example')} of {label}" for label, count in record.counts.items()])
    rejected = sum(mark.verdict == "NEG" for mark in record.marks)
    examples += f", and {counted(rejected, 'counter-example')}" * bool(rejected)
    network = _network(record.encoder)
    channel = f" in channel {record.channel}" * bool(record.channel)
    kept = f"the best {record.top:,} hits" if record.top else "hits"
    kept += f" that scored {record.threshold:g} or more" * bool(record.threshold or not record.top)
    return (
        f"Calls were found{channel} with arcwise {record.version} from {examples}{network}, keeping {kept}."
    )


def _network(encoder: str | None) -> str:
    """A name on the hub is given whole, and a file or a folder by its own name alone."""
    if encoder is None:
        return ""
    is_on_the_hub = re.fullmatch(r"[\w-][\w.-]*/[\w.-]+(?<!\.onnx)(?<!\.tflite)", encoder)
    name = encoder if is_on_the_hub else PureWindowsPath(encoder).name  # That class takes either slash.
    return f", with the pretrained network {name}".rstrip()


def _sampling(survey: Survey) -> str:
    if not any(own.precision.is_measured for own in survey.labels.values()):
        return ""
    sample = "a sample of the hits that was drawn at random within bands of score"
    return (
        f"Precision was estimated from {'a random sample of the hits' if survey.sampled else sample}, "
        "weighting each band of score by its number of hits; intervals are Clopper-Pearson at the effective "
        "sample size, corrected for the finite number of hits. Thresholds were tested at the 5% level by "
        "betting, which stays valid wherever sampling stops."
    )


def _recall_method(survey: Survey) -> str:
    return any(own.recall and own.recall.calls for own in survey.labels.values()) * (
        "Recall was estimated by marking every call in stretches of the searched sound that were drawn at "
        "random; the finder did not learn from the marks that this added. A call was found if a hit "
        "overlapped it with an intersection over union above 0.3. Its intervals are from a Bayesian "
        "bootstrap of whole stretches, with one more stretch in which every call was missed (lower bound) "
        "or found (upper bound)."
    )


def _label(survey: Survey, label: str) -> str:
    own = survey.labels[label]
    n_sites = len({cell.site for cell in own.seconds})
    found, level = own.precision, own.level
    judged = f"For {label}, we marked or judged {_verdicts(own.verdicts)}"
    if found.is_measured:
        judged += f", of which {found.sampled:,} were the random sample of its {counted(found.hits, 'hit')}"
        judged += f" in the recordings that came first, beside {found.later:,} in later ones" * bool(
            found.later
        )
        judged += f" (the estimate leaves out {found.unsure:,} that could not be told)" * bool(found.unsure)
    why = {
        "measured": f", the lowest threshold shown to have a precision of at least {found.wanted:g}",
        "unreached": f", since no threshold was shown to reach a precision of {found.wanted:g}",
    }.get(own.basis, "")
    rule = f"We counted {own.rule}{why}"
    if level:
        rule += (
            f"; the precision of hits at that threshold was {level.precision:.2f} "
            f"(95% interval {level.low:.2f} to {level.high:.2f})"
        )
    elif own.threshold is not None:
        rule += "; the precision of those hits was not measured"
    result = f"{counted(len(own.detections), 'detection')} at {len(own.sites)} of {counted(n_sites, 'site')}"
    if ones := int((survey.history(label) == 1).sum()):
        occasions = counted(ones, "site-night" if survey.night else "site-day")
        result += (
            f", on {occasions}, {ones - int(survey.unconfirmed(label).sum()):,} of them with an accepted call"
        )
    if bouts := own.bouts.bouts:
        result += (
            f", in {counted(len(bouts), 'bout')} that were parted by over {own.bouts.pause:.3g} s of silence"
        )
    return f"{judged}. {rule}.{_recall(own.recall)} This gave {result}."


def _recall(found: Recall | None) -> str:
    if not (found and found.calls):
        return ""
    where = " of the recordings that came first" * found.is_partial
    return (
        f" In {found.seconds / 60:.3g} min of random stretches{where} (n = {found.stretches:,}), "
        f"{found.found:,} of {counted(found.calls, 'call')} had a hit that scored {found.threshold:g} or "
        f"more, a recall of {found.recall:.2f} (95% interval {found.low:.2f} to {found.high:.2f})."
    )


def _verdicts(counts: Counter[str]) -> str:
    words = {"POS": "accepted", "NEG": "rejected", "UNK": "unsure"}
    if not (total := sum(counts[verdict] for verdict in words)):
        return "no calls"
    parts = ", ".join(f"{counts[verdict]:,} {word}" for verdict, word in words.items() if counts[verdict])
    return f"{counted(total, 'call')} ({parts})"


def _agreement(survey: Survey) -> str:
    if not (total := sum(each.calls for each in survey.agreement)):
        return ""
    agreed = sum(each.agreed for each in survey.agreement)
    return f"Where two listeners judged the same call, they agreed {agreed:,} times in {total:,}."


def _histories(survey: Survey) -> str:
    if not survey.days:
        return "No recording had a date, so there are no detection histories."
    period = "night (noon to noon" if survey.night else "day (midnight to midnight"
    clock = survey.zone or "by the recorders' clocks"
    undated = f" They leave out {counted(len(survey.undated), 'recording')} that had no date."
    return (
        f"Detection histories have one occasion a {period}, {clock}), and are missing where no live sound "
        f"was searched, or the only calls were unsure or awaited a verdict.{undated * bool(survey.undated)}"
    )
