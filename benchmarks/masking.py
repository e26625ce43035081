"""How many forms of secret are masked, and how many values of real runs.

python -m benchmarks.masking [DATA]
"""

import sys
from collections import Counter
from pathlib import Path

from classifiers.records import Trajectory
from workbench.errors import WorkbenchError
from workbench.importers.base.options import ImportOptions
from workbench.importers.discovery import discover
from workbench.importers.reading import read
from workbench.masking import mask_text, may_hold_secrets, secrets_in

SECRET = "Vb8mQz41-kTe9"
# Written after the patterns, which were not changed to fit them. Keep it so.
FORMS = (
    "MYSQL_PWD={} mysqldump shop",
    "mongosh --username app --password={}",
    "amqp://app:{}@queue:5672/",
    "ftp_password: '{}'",
    "<apiKey>{}</apiKey>",
    "gpg --batch --passphrase {} -d backup.gpg",
    "az login --service-principal -u app -p {}",
    "wget --http-password={} https://files.example",
    "keytool -list -storepass {}",
    "sqlcmd -S db -U sa -P {}",
    "net user app {} /add",
    "smbclient //host/share -U app%{}",
    "unzip -P {} backup.zip",
    "twine upload -u __token__ -p {} dist/*",
    "X-Auth-Token: {}",
    "Proxy-Authorization: Basic {}",
    "Cookie: JSESSIONID={}; Path=/",
    "https://blob.example/a?sv=2024&sig={}AAAAAAAAAA",
    "CREATE LOGIN app WITH PASSWORD = '{}'",
    "AUTH {}",
    "TF_VAR_db_password={} terraform apply",
    'resource "db" {{ master_password = "{}" }}',
    'String dbPassword = "{}";',
    '$config["secret"] = "{}";',
    'psycopg.connect("host=db password={}")',
    'HTTPBasicAuth("app", "{}")',
    'page.fill("#password", "{}")',
    "- name: API_KEY\n  value: {}",
    "Your temporary password is: {}",
    "Use the token {} to sign in.",
    "Passwort: {}",
    "wpa_passphrase={}",
)


def main() -> None:
    """Print the figures."""
    missed = [form for form in FORMS if SECRET in mask_text(form.format(SECRET))]
    print(f"Masked {len(FORMS) - len(missed)} of {len(FORMS)} forms. Missed:", *missed, sep="\n  ")
    found: Counter[str] = Counter()
    total = touched = 0
    for folder in sorted(Path(sys.argv[1]).glob("*/")) if sys.argv[1:] else ():
        try:
            sources = discover([folder], ImportOptions()).sources
            entries = [entry for source in sources for entry in read(source, ImportOptions())]
        except WorkbenchError as error:
            print(f"Not read: {error}")
            continue
        for log in (entry for entry in entries if isinstance(entry, Trajectory)):
            secrets = secrets_in(log) if may_hold_secrets(log) else []
            found.update(secrets)
            total, touched = total + 1, touched + bool(secrets)
    print(f"{len(found):,} distinct values are masked, in {touched:,} of {total:,} trajectories:")
    for secret, trajectories in found.most_common():
        print(f"{trajectories:6,} {secret[:70]!r}")


if __name__ == "__main__":
    main()
