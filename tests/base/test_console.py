import pytest

from styleprint.base.console import progress, say


@pytest.mark.parametrize("delay_has_passed", [False, True])
def test_a_message_during_a_progress_bar_leaves_no_line_open(delay_has_passed, capsys):
    with progress("embedding", 10) as bar:
        bar.start_t += -100 if delay_has_passed else 100
        say("A message.")
    said = capsys.readouterr().err
    assert "A message.\n" in said and said.endswith("\n") and ("embedding" in said) == delay_has_passed
