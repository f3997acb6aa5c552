"""The one exception that commands show without a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message gives the file, the cause and the remedy."""


def refuse_newer_format(what: object, found: int, supported: int) -> None:
    if found > supported:
        raise UserError(f"{what} has format {found}, and this psnoc reads up to format {supported}. Upgrade psnoc.")
