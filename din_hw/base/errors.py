"""The two ways a job ends badly. The command line prints either as one line."""

from din_hw.base.option_names import for_caller


class InputError(ValueError):
    """A file, option or setting that cannot be used. Exit status 2."""

    def __init__(self, message: object = "") -> None:
        super().__init__(for_caller(str(message)))


class CheckError(RuntimeError):
    """A check failed, or a tool that it needs did not finish. Exit status 1."""

    def __init__(self, message: object = "") -> None:
        super().__init__(for_caller(str(message)))
