"""Change the history at the user's request, whole or not at all."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from delegation.cache import positions
from delegation.errors import DelegationError
from delegation.history import backup, rebuild
from delegation.history.database import is_unwritable, reason
from delegation.history.lock import history_lock
from delegation.history.store import Store


@contextmanager
def explain_if_unwritable(consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not is_unwritable(error):
            raise
        raise DelegationError(f"{consequence}: {reason(error)}") from error


@contextmanager
def rewritten_history() -> Iterator[Store]:
    """Yield a copy in memory, which then takes the place of the history and of its backup."""
    with history_lock():
        gathered, known = rebuild.gather(), positions.load()
        with closing(gathered.store):
            yield gathered.store
            with explain_if_unwritable("nothing was changed, as the history cannot be written"):
                rebuild.replace_history(gathered)
        with explain_if_unwritable(
            "the history is changed; the next command tries again on its backup"
        ):
            backup.renew()
        main = gathered.main
        if not gathered.recovery and known.store == main.store and known.commit <= main.commit:
            # Nothing was lost, so the logs need not all be read again.
            positions.save(known.nameless(gathered.store.id))
