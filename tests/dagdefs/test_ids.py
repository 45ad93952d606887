import uuid

from dagdefs.ids import derived_id


def test_a_derived_id_is_the_standard_name_based_uuid():
    for name in (f"run-{number}/größe/0" for number in range(200)):
        assert derived_id(uuid.NAMESPACE_URL, name) == str(uuid.uuid5(uuid.NAMESPACE_URL, name))
