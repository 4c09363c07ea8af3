"""Numbers as people read them."""


def counted(number: int, one: str, several: str | None = None) -> str:
    """`1 frame`, `1,200 frames`."""
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def clock_time(seconds: float, decimals: int = 0) -> str:
    """`0:07`, `12:30.5`, `1:02:03`."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    digits = f"{rest:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{digits}" if hours else f"{minutes}:{digits}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else clock_time(seconds)
