import re

import pytest

from tests.docs.pages import FENCE, PAGES, ROOT


def prose_of(page):
    return FENCE.sub("", page.read_text())


def links_of(page):
    """Each as a file and an anchor. Other sites are left out, since tests use no network."""
    for link in re.findall(r"\]\((?!https?://)(.+?)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for file, anchor in links_of(page):
        assert file.exists()
        assert not anchor or anchor in anchors_of(file), f"{file.name} has no #{anchor}"


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {file for file, _ in links_of(readme)} == {readme}
