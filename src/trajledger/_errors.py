"""Errors name the file, the cause and what to do."""


class TrajledgerError(Exception):
    """The base of every error that trajledger raises."""


class MissingLogError(TrajledgerError, FileNotFoundError):
    pass


class NoLogError(TrajledgerError):
    """A sound file that holds something else, and may well lie beside logs."""


class OptionError(TrajledgerError, ValueError):
    pass


class UnknownKeyError(TrajledgerError, KeyError):
    def __str__(self) -> str:
        # KeyError would put the message in quotes.
        return str(self.args[0])
