"""The program's failures as exceptions."""


class Error(Exception):
    """Something could not be done. The message says what to do about it."""


class UsageError(Error, ValueError):
    """An argument or a setting is not allowed."""


class OutOfMemoryError(Error, MemoryError):
    """The device ran out of memory. The model stays loaded."""


class LinkError(Error, ConnectionError):
    """The model's process or machine cannot be reached. The next call connects again."""


_KINDS = {"usage": UsageError, "out_of_memory": OutOfMemoryError, "disconnected": LinkError}
# The messages are the command line's.
_ARGUMENTS = {
    "--asked": "`asked`",
    "--no-memory-check, or untick the check in the model menu": "memory_check=False",
    "--reply": "`reply`",
    "--word": "`word` as",
    "max-tokens is": "max_tokens is",
}


def error_of(kind: str, message: str) -> Error:
    for flag, argument in _ARGUMENTS.items():
        message = message.replace(flag, argument)
    return _KINDS.get(kind, Error)(message)
