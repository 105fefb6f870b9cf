import pandas as pd
import pytest

MARKUP = '</script><img src=x onerror="document.title=1"> {{ 7*7 }} &amp;'


@pytest.fixture(scope="session")
def credits():
    """Twenty people who each have a second name, and two namesakes. One name is markup."""
    people = [
        (f"p{i}", name) for i in range(20) for name in (f"Zoë {chr(65 + i) * 5}", f"Z. {chr(97 + i) * 5}")
    ]
    people += [("markup", MARKUP), ("markup", "Mark Up"), ("lee 1", "Ann Lee"), ("lee 2", "Ann Lee")]
    frame = pd.DataFrame(people, columns=["entity_id", "name"]).reset_index(names="ref_id")
    return frame.assign(event_id=frame.ref_id % 2 + frame.ref_id // 4 * 2)


@pytest.fixture(scope="session")
def markup():
    return MARKUP
