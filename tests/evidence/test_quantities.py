import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence.calling import call, one
from samewise.errors import InputError


@pytest.mark.parametrize(
    ("column", "values", "note"),
    [
        (
            ["007", "-1.5", "+.5", "1e3", "−2", "$1,200.50", "1'000", "1 000"],
            [7, -1.5, 0.5, 1e3, -2, 1200.5, 1e3, 1e3],
            "",
        ),
        (["1,234,567", "12,34,567", "1,234"], [1234567, 1234567, 1234], ""),
        (["1.234", "48.123"], [1.234, 48.123], ""),
        (["0,123", "1.234,5 €"], [0.123, 1234.5], ""),
        (["2,5", "1.234", "1,234"], [2.5, 1234, 1.234], "with a decimal comma"),
        (["1,234", "12"], [None, 12], "left out '1,234'"),
        (["2,5", "2.5", "1.234"], [2.5, 2.5, None], "left out '1.234'"),
        (["1,2,3", "12 kg", "nan", "1e999", "1 2", "(5)", "."], [None] * 7, "could not read '(5)'"),
    ],
)
def test_number(column, values, note, caplog):
    assert call("number", column) == values
    assert note in caplog.text and bool(note) == bool(caplog.text)


def test_a_stated_mark_or_order_is_obeyed():
    assert call("number", ["1,234", "2.5"], [",", ","]) == [1.234, None]
    assert call("date", ["01/02/2024", "13/02/2024"], ["mdy", "mdy"]) == ["2024-01-02", None]
    with pytest.raises(InputError, match='must be "dmy" or "mdy"'):
        one("date", "01/02/2024", "uk")


@given(
    st.dates(datetime.date(1000, 1, 1), datetime.date(2199, 1, 1)),
    st.sampled_from(
        [
            "%F",
            "%Y/%m/%d",
            "%Y%m%d",
            "%d %B %Y",
            "%b. %d, %Y",
            "%d-%b-%Y",
            "%a, %d %b %Y 23:59:59 +1100",
            "%FT01:02:03.1999Z",
            "%A %B %d %Y 9:30 PM",
        ]
    ),
)
def test_dates_round_trip(day, spelling):
    written = day.strftime(spelling)
    assert (one("date", written), one("year", written)) == (day.isoformat(), day.year)
    assert one("days_apart", written, "2000-01-01") == abs((day - datetime.date(2000, 1, 1)).days)


@pytest.mark.parametrize(
    ("column", "dates", "note"),
    [
        (
            ["1er août 2020", "3. März 2020", "2 de mayo de 2020", "2020年1月2日"],
            ["2020-08-01", "2020-03-03", "2020-05-02", "2020-01-02"],
            "",
        ),
        (["01/02/2024", "02/02/2024"], [None, "2024-02-02"], "left out '01/02/2024'"),
        (["01/02/2024", "25.12.2023"], ["2024-02-01", "2023-12-25"], "day first"),
        (["01/02/2024", "12/25/2023"], ["2024-01-02", "2023-12-25"], "month first"),
        (["01/02/2024", "12/25/2023", "25/12/2023"], [None, "2023-12-25", "2023-12-25"], "left out"),
        (["2023-02-29", "01/02/03", "May 2020", "2020", "soon", "a b 2020"], [None] * 6, "no full date"),
    ],
)
def test_date(column, dates, note, caplog):
    assert call("date", column) == dates
    assert note in caplog.text and bool(note) == bool(caplog.text)


def test_year_needs_exactly_one():
    assert call("year", ["c. 1850", "1999-2001", "12345", "(1984/II)"]) == [1850, None, None, 1984]


def test_km(caplog):
    # London to Paris, across the date line, pole to pole, and a longitude given first.
    distances = call(
        "km", [51.5074, 0, 90, 139], [-0.1278, 179.5, 0, 35], [48.8566, 0, -90, 0], [2.3522, -179.5, 0, 0]
    )
    assert distances[:3] == pytest.approx([343.6, 111.2, 20015.1], abs=0.1)
    assert distances[3] is None and "'139, 35'" in caplog.text


def test_relative_difference():
    assert call("relative_difference", [0, -1, 5], [0, 1, 0]) == [0, 2, 1]
