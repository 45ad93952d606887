from datetime import UTC, datetime, timedelta

from api.store.blobs import DatabaseBlobs
from api.store.migrate import migrate
from workflows.blobs import DirectoryBlobs

MINUTE = timedelta(minutes=1)


async def keeps_blobs_by_owner(blobs):
    for owner in ("a", "a", "../b.c"):
        await blobs.put(owner, "digest", owner.encode() + b"\0\xff")
    assert await blobs.get("a", "digest") == b"a\0\xff"
    assert await blobs.owners(datetime.now(UTC) - MINUTE) == []
    assert sorted(await blobs.owners(datetime.now(UTC) + MINUTE)) == ["../b.c", "a"]
    for _ in range(2):
        await blobs.delete("a")
    assert await blobs.owners(datetime.now(UTC) + MINUTE) == ["../b.c"]
    assert await blobs.get("../b.c", "digest") == b"../b.c\0\xff"


async def test_a_folder_keeps_blobs_by_owner_and_inside_itself(tmp_path):
    await keeps_blobs_by_owner(DirectoryBlobs(tmp_path / "blobs"))
    assert [it.name for it in tmp_path.iterdir()] == ["blobs"]


async def test_a_database_keeps_blobs_by_owner(database):
    await migrate(database)
    await keeps_blobs_by_owner(DatabaseBlobs(database))
