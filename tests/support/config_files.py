"""Config and credentials files as people save them, and what each must lead to. URL stands for the witness."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from support.sealed import ACCOUNT
from support.witness import Witness, cache_sso_token


def keys(name: str) -> str:
    return f"aws_access_key_id = {name}\naws_secret_access_key = fake-secret\n"


def role(name: str, source: str | None = None) -> str:
    return f"role_arn = arn:aws:iam::{ACCOUNT}:role/{name}\n" + (f"source_profile = {source}\n" if source else "")


def indented(text: str, by: str) -> str:
    return "".join(by + line for line in text.splitlines(keepends=True))


PLACE = "region = eu-west-1\nendpoint_url = URL/main\n"
DEFAULT = f"[default]\n{PLACE}"
STORED = f"[default]\n{keys('AKIAFILE')}"
START = "https://sso.invalid/start#/"
PORTAL = f"sso_start_url = {START}\nsso_region = eu-north-1\n"
SSO_ROLE = f"sso_account_id = {ACCOUNT}\nsso_role_name = Ops\n"
MFA = f"mfa_serial = arn:aws:iam::{ACCOUNT}:mfa/phone\n"
PROCESS = "credential_process = cat 'keys #1.json'\n"
EMR_ELSEWHERE = "emr =\n  endpoint_url = URL/other\n"


@dataclass(frozen=True)
class Files:
    config: str
    credentials: str = STORED
    profile: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    access_key: str = "AKIAFILE"
    endpoint: str = "main"
    encoding: str = "utf-8"

    @property
    def flags(self) -> list[str]:
        return ["--profile", self.profile] if self.profile else []

    def write(self, home: Path, folder: Path, witness: Witness) -> dict[str, str]:
        """Returns the environment to run in, from `folder`."""
        for name in ("corp", "my corp", START):
            cache_sso_token(home, name)
        for name, text in (("config", self.config), ("credentials", self.credentials)):
            (home / ".aws" / name).write_bytes(text.replace("URL", witness.url).encode(self.encoding))
        answer = {"Version": 1, "AccessKeyId": "AKIAPROCESS", "SecretAccessKey": "fake"}
        (folder / "keys #1.json").write_text(json.dumps(answer))
        (folder / "token").write_text("fake-token")
        return witness.environment(home) | {name: value.replace("URL", witness.url) for name, value in self.env.items()}


def named(name: str, header: str) -> Files:
    return Files(f"[profile {header}]\n{PLACE}", f"{STORED}[{name}]\n{keys('AKIANAMED')}", name, access_key="AKIANAMED")


def ops(settings: str, access_key: str = "ASIAOPS") -> Files:
    return Files(f"[profile ops]\n{PLACE}{settings}", profile="ops", access_key=access_key)


# The AWS CLI and settle read these alike. The region is always eu-west-1.
ALIKE = {
    "plain": Files(DEFAULT),
    "indented": Files(f"[default]\n{indented(PLACE, '  ')}", f"[default]\n{indented(keys('AKIAFILE'), chr(9))}"),
    "all indented": Files(indented(DEFAULT, "    "), indented(STORED, "    ")),
    "indented unused profile": Files(f"{DEFAULT}[profile old]\n    region = us-west-2\n"),
    "colons": Files(DEFAULT.replace(" =", ":"), STORED.replace(" = ", ":")),
    "capitals": Files(DEFAULT.replace("region", "Region"), STORED.replace("aws_access_key_id", "AWS_ACCESS_KEY_ID")),
    "crlf": Files(DEFAULT.replace("\n", "\r\n"), STORED.replace("\n", "\r\n")),
    "cr": Files(DEFAULT.replace("\n", "\r"), STORED.replace("\n", "\r")),
    "padded": Files(DEFAULT.replace("\n", " \t\n\n"), STORED.rstrip()),
    "no-break spaces": Files(DEFAULT.replace(" ", "\u00a0"), STORED.replace("\n", "\u00a0\n")),
    "comments": Files(f"; é\n[default] # mine\n{PLACE}  # region = us-west-2\n"),
    "nested": Files(f"[default]\ns3 =\n  # tuning\n\n  region = us-west-2\n{PLACE}"),
    "nested and indented": Files(f"[default]\n  s3 =\n    region = us-west-2\n{indented(PLACE, '  ')}"),
    "other sections": Files(f"[plugins]\n[preview]\nsdb = true\n{DEFAULT}[profile a b]\n[profile it's]\n"),
    "DEFAULT section": Files(f"[DEFAULT]\n{PLACE}[default]\n"),
    "later default": Files(f"[profile default]\nregion = us-west-2\n{DEFAULT}"),
    "later profile default": Files(f"[default]\nregion = us-west-2\n[profile default]\n{PLACE}"),
    "settings among credentials": Files("[default]\nregion = us-west-2\n", STORED + PLACE),
    "name with a space": named("my dev", '"my dev"'),
    "name in single quotes": named("team #1", "'team #1'"),
    "name with brackets": named("prod(eu)[2]", "prod(eu)[2]"),
    "name with an accent": named("préprod", "préprod"),
    "name in a variable": Files(f"[profile é]\n{PLACE}", f"[é]\n{keys('AKIAFILE')}", env={"AWS_PROFILE": "é"}),
    "path with a variable": Files(DEFAULT, env={"AWS_CONFIG_FILE": "${HOME}/.aws/config"}),
    "keys in both files": Files(f"{DEFAULT}{keys('AKIACONFIG')}aws_session_token = stale\n"),
    "old name of the token": Files(DEFAULT, f"{STORED}aws_security_token = old\n"),
    "mfa_serial without a role": Files(DEFAULT + MFA),
    "process": ops(PROCESS + keys("AKIACONFIG"), "AKIAPROCESS"),
    "process on two lines": ops(PROCESS.replace("cat ", "cat\n  "), "AKIAPROCESS"),
    "process beside stored keys": Files(DEFAULT + PROCESS),
    "role": ops(f"{role('ops', 'default')}duration_seconds = 7200\nexternal_id = x=1\nrole_session_name = ana\n"),
    "role of a role": ops(f"{role('ops', 'é b')}[profile 'é b']\n{role('hop', 'default')}duration_seconds = 900\n"),
    "role with its own keys": ops(role("ops", "ops") + keys("AKIAOWN")),
    "role with a word for a duration": ops(f"{role('ops', 'default')}duration_seconds = 1h\n"),
    "role from variables": Files(
        f"[profile ops]\n{PLACE}{role('ops')}credential_source = Environment\n",
        profile="ops",
        env={"AWS_ACCESS_KEY_ID": "AKIAVARIABLE", "AWS_SECRET_ACCESS_KEY": "fake"},
        access_key="ASIAOPS",
    ),
    "web identity": ops(f"{role('ops')}web_identity_token_file = token\n"),
    "sso": ops(SSO_ROLE + PORTAL, "ASIASSO"),
    "sso repeating its session": ops(f"{SSO_ROLE}{PORTAL}sso_session = corp\n[sso-session corp]\n{PORTAL}", "ASIASSO"),
    "sso session with a space": Files(
        f"{DEFAULT}{SSO_ROLE}sso_session = my corp\n[sso-session 'my corp']\n{PORTAL}",
        env={"AWS_ENDPOINT_URL_SSO": "URL/portal"},
        access_key="ASIASSO",
    ),
    "sso as a source": ops(f"{role('ops', 'portal')}[profile portal]\n{SSO_ROLE}{PORTAL}"),
    "sso leftovers beside keys": Files(DEFAULT + PORTAL),
    "services": Files(f"{DEFAULT}services = my lab\n[services 'my lab']\n{EMR_ELSEWHERE}", endpoint="other"),
    "services for sts": ops(f"{role('ops', 'default')}services = a\n[services a]\nsts =\n  endpoint_url = URL/sts\n"),
    "mistyped services under a variable": Files(
        f"{DEFAULT}services = lba\n", env={"AWS_ENDPOINT_URL": "URL/other"}, endpoint="other"
    ),
    "fips beside an endpoint": Files(f"{DEFAULT}use_fips_endpoint = true\nuse_dualstack_endpoint = True\n"),
}

# Neither makes a call. Each has settle's exit code, and a part of its message.
REFUSED = {
    "no delimiter": (Files(DEFAULT, f"{STORED}aws_session_token fake-secret\n"), 2, "credentials, line 4: "),
    "no section": (Files(DEFAULT, keys("AKIAFILE")), 2, "credentials, line 1: "),
    "open bracket": (Files(f"{DEFAULT}\n[profile a\n"), 2, "config, line 5: "),
    "nested without =": (Files(f"{DEFAULT}s3 =\n  addressing_style path\n"), 2, "config, line 5: "),
    "mistyped services": (Files(f"{DEFAULT}services = lba\n[services lab]\n{EMR_ELSEWHERE}"), 2, "lba"),
    "mistyped source": (ops(role("ops", "defualt")), 4, "defualt"),
    "loop": (ops(f"{role('ops', 'b')}[profile b]\n{role('b', 'ops')}"), 4, "leads back"),
    "no secret": (Files(DEFAULT, "[default]\naws_access_key_id = AKIAFILE\n"), 4, "aws_secret_access_key"),
    "sso against its session": (
        ops(f"{SSO_ROLE}sso_region = us-west-2\nsso_session = corp\n[sso-session corp]\n{PORTAL}"),
        4,
        "sso_region",
    ),
}

# The AWS CLI fails on these, though their meaning is plain.
ONLY_SETTLE = {
    "comment after a value": Files(DEFAULT.replace("\n", " # why\n"), STORED.replace("\n", " ; why\n")),
    "repeated section and key": Files(f"[default]\nregion = us-west-2\n{DEFAULT}"),
    "keys spread over both files": Files(
        f"{DEFAULT}aws_access_key_id = AKIAFILE\n", "[default]\naws_secret_access_key = fake\n"
    ),
    "byte order mark": Files(DEFAULT, encoding="utf-8-sig"),
    "utf-16": Files(DEFAULT, encoding="utf-16"),
    "windows-1252": Files(f"# préprod\n{DEFAULT}", encoding="cp1252"),
}

# A profile's settings, and the host that an upload to `bucket` then asks the proxy for.
S3_HOSTS = {
    "": "bucket.s3.eu-west-1.amazonaws.com",
    "s3 =\n  addressing_style = path\n": "s3.eu-west-1.amazonaws.com",
    "s3 =\n  use_dualstack_endpoint = True\n": "bucket.s3.dualstack.eu-west-1.amazonaws.com",
    "use_dualstack_endpoint = true\ns3 =\n  use_dualstack_endpoint = false\n": (
        "bucket.s3.dualstack.eu-west-1.amazonaws.com"
    ),
    "s3 =\n  use_accelerate_endpoint = true\n  addressing_style = path\n": "bucket.s3-accelerate.amazonaws.com",
    "s3 =\n  use_accelerate_endpoint = true\n  use_dualstack_endpoint = true\n": (
        "bucket.s3-accelerate.dualstack.amazonaws.com"
    ),
}
