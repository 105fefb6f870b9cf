"""Made-up customer lists: families that share a home, entered several times with slips and gaps."""

import random
from importlib import resources

import pandas as pd


def _words(file):
    return (resources.files("samewise.imdb") / file).read_text(encoding="utf-8").split()


def households(count, seed=0, copies=(1, 1, 2, 2, 3, 4), sizes=(1, 1, 2, 2, 3, 4)):
    """The records and their truth."""
    rng, rows, entities = random.Random(seed), [], []
    givens, surnames = _words("given_names.txt"), _words("surnames.txt")

    def slip(text):
        at = rng.randrange(1, len(text))
        return text[:at] + rng.choice("0123456789" if text[at].isdigit() else "aeinrst") + text[at + 1 :]

    for home in range(count):
        surname, town = rng.choice(surnames), rng.randrange(12)
        shared = {
            "last_name": surname,
            "phone": f"555{rng.randrange(10**7):07}",
            "address": f"{rng.randrange(1, 400)} {rng.choice(surnames)} Street",
            "zip": f"{10000 + 137 * town + rng.randrange(8)}",
            "city": f"{surnames[town]}ton",
        }
        for given in rng.sample(givens, rng.choice(sizes)):
            born = f"{rng.randrange(1935, 2008)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
            email = f"{given}.{surname}{rng.randrange(100)}@example.org"
            person = {"first_name": given, "dob": born, "email": email, **shared}
            for _ in range(rng.choice(copies)):
                row = {k: slip(v) if rng.random() < 0.07 else v for k, v in person.items()}
                rows.append(
                    {k: None if rng.random() < (0.02 if "name" in k else 0.25) else v for k, v in row.items()}
                )
                entities.append(f"{home} {given}")
    ids = [f"r{number}" for number in rng.sample(range(len(rows)), len(rows))]
    records = pd.DataFrame(rows)
    records.insert(0, "record_id", ids)
    return records, pd.DataFrame({"record_id": ids, "entity_id": entities})
