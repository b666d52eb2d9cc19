import pytest

from verdictlake import VerdictlakeError


def test_a_new_member_is_a_viewer_who_hears_both_ways_in_any_letter_case(lake):
    assert lake.member("ada@example.com") is None
    lake.set_member(" Ada@Example.com ")
    member = lake.member("ADA@example.com")
    assert (member.role, member.by_email, member.by_bell) == ("viewer", True, True)


def test_an_edit_keeps_what_it_does_not_name_and_is_audited(lake):
    lake.set_member("ada@example.com", role="admin")
    assert lake.set_member("ada@example.com", by_bell=False).is_admin
    lake.remove_member("ada@example.com")
    actions = lake.sql("select action from audit order by happened_at")["action"].to_list()
    assert actions == ["member added", "member updated", "member removed"]


@pytest.mark.parametrize("address", ["ada", "a@example.com, b@example.com", "a@example.com\nBcc: b", ""])
def test_a_member_is_one_address(lake, address):
    with pytest.raises(VerdictlakeError, match="not one email address"):
        lake.set_member(address)


def test_members_are_never_left_without_their_admin(lake):
    lake.set_member("ada@example.com", role="admin")
    lake.set_member("bo@example.com")
    with pytest.raises(VerdictlakeError, match="only admin"):
        lake.remove_member("ada@example.com")
    with pytest.raises(VerdictlakeError, match="only admin"):
        lake.set_member("ada@example.com", role="viewer")


def test_the_command_adds_and_lists_members(cli):
    cli("members", "add", "ada@example.com", "--role", "admin", "--no-email")
    assert cli("members").stdout.split()[-3:] == ["ada@example.com", "admin", "bell"]
