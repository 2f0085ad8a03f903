"""Steps in plain words, for the preview and the progress bar."""

from drivelab.plans import steps as s
from drivelab.values.units import format_duration, format_size
from drivelab.values.words import counted


def describe_data(compressible_percent: int) -> str:
    names = {s.REPEATING: "repeating", s.INCOMPRESSIBLE: "incompressible"}
    return names.get(compressible_percent, f"{compressible_percent}% compressible")


def _describe_fio(step: s.Fio) -> str:
    verb = {100: "read", 0: "write"}.get(step.read_percent, f"mix ({step.read_percent}% reads)")
    parts = [f"{format_size(step.block_bytes)} {step.pattern} {verb}", f"depth {step.depth}"]
    if step.workers > 1:
        parts.append(f"{step.workers} workers")
    if step.read_percent < 100:
        parts.append(describe_data(step.compressible_percent))
    parts.append("until full" if step.until_full else f"over {format_size(step.span_bytes)}")
    if step.arrivals:
        parts.append(f"{step.offered_iops:,} arriving a second")
    if step.sync_each:
        parts.append("each write synced")
    if step.seconds:
        parts.append(f"for {format_duration(step.seconds)}")
    if step.limit_bytes:
        parts.append(f"{'at most' if step.seconds else 'in all'} {format_size(step.limit_bytes)}")
    return ", ".join(parts)


def describe(step: s.Step, *, in_folder: bool = False) -> str:
    match step:
        case s.Filesystem(encrypted=True) if in_folder:
            return "start with an empty subfolder in the encrypted folder"
        case s.Erase() | s.Filesystem() if in_folder:
            return "start with an empty subfolder"
        case s.Fio():
            return _describe_fio(step)
        case s.OwnJob():
            swept = f" with {step.tags['sweep']}" if step.tags.get("sweep") else ""
            return f"your own job{swept}, over {format_size(step.span_bytes)}"
        case s.Replay():
            read, written = format_size(step.read_bytes), format_size(step.written_bytes)
            return (
                f"replay {step.source}: {step.requests:,} requests, {read} read, {written} written"
            )
        case s.RisingLoad():
            return f"at full speed, then at {', '.join(map(str, step.percents))}% of that"
        case s.Files():
            total = format_size(sum(step.sizes_bytes.values()))
            return f"{step.direction} {len(step.sizes_bytes)} files, {total}"
        case s.Copy():
            return f"{'copy' if step.target else 'read the source,'} {format_size(step.size_bytes)}"
        case s.Idle():
            return f"rest for {format_duration(step.seconds)}"
        case s.Erase():
            return "erase"
        case s.Trim():
            return f"TRIM {format_size(step.span_bytes)}"
        case s.Filesystem():
            what = "an encrypted filesystem" if step.encrypted else "a filesystem"
            return f"make {what}, discard {'on' if step.discard else 'off'}"
        case s.Delete():
            return f"delete {len(step.files)} {'file' if len(step.files) == 1 else 'files'}"
        case s.Restart():
            return "pause for a restart"
        case s.Rounds():
            rounds = f"{counted(step.rounds, 'round')} of {counted(len(step.steps), 'test')}"
            return f"a lead-in, then {rounds}" if step.lead_in else rounds
        case s.UntilWorn():
            return (
                f"until steady and past {format_size(step.least_bytes)}, at most "
                f"{format_size(step.most_bytes)} or {format_duration(step.most_s)}"
            )
        case s.UntilSteady():
            return f"rounds of {len(step.steps)} steps until steady, at most {step.most_rounds}"
