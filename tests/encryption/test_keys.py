import pytest

from tests.encryption.keys import NEW, OLD, key
from tests.servers.processes import tracewalk
from workflows.keys import Keyring, MissingKey

KEYS = Keyring.parse(OLD)


def test_the_first_key_encrypts_and_any_decrypts():
    both = Keyring.parse(f"{NEW}, {OLD}")
    assert both.decrypt("old", KEYS.encrypt(b"data", b"run"), b"run") == b"data"
    assert Keyring.parse(NEW).decrypt("new", both.encrypt(b"data", b"run"), b"run") == b"data"


def test_the_same_data_never_looks_the_same():
    assert KEYS.encrypt(b"data", b"run")[-20:] != KEYS.encrypt(b"data", b"run")[-20:]


def test_data_that_was_altered_cut_short_or_moved_to_another_run_is_refused():
    sealed = KEYS.encrypt(b"data", b"run")
    flipped = [sealed[:n] + bytes([sealed[n] ^ 1]) + sealed[n + 1 :] for n in range(len(sealed))]
    for data, owner in [
        (sealed, b"other"),
        (sealed[:5], b"run"),
        *((it, b"run") for it in flipped),
    ]:
        with pytest.raises(MissingKey, match="does not open"):
            KEYS.decrypt("old", data, owner)


def test_a_name_depends_on_the_key_and_the_run():
    names = [
        keys.name_for(b"data", run) for keys in (KEYS, Keyring.parse(NEW)) for run in (b"a", b"b")
    ]
    assert len(set(names)) == 4
    assert KEYS.name_for(b"data", b"a") == names[0]


@pytest.mark.parametrize("text", ["hunter2", "a:hunter2", f"{OLD},", f"{OLD},{key('old', 'x')}"])
def test_a_bad_list_is_refused_without_quoting_it(text):
    with pytest.raises(ValueError, match="key") as refusal:
        Keyring.parse(text)
    assert "hunter2" not in str(refusal.value)
    assert OLD[4:] not in str(refusal.value)


async def test_the_command_prints_a_key_that_can_be_used():
    keys = Keyring.parse((await tracewalk("temporal", "new-key")).stdout)
    assert keys.decrypt(keys.current, keys.encrypt(b"data", b""), b"") == b"data"
