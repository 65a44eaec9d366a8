"""The Legal service: which tags and countries are valid."""

import re

import msgspec

from osdu_ingest.sandbox.messages import Reply, Request, Route, invalid, json_reply
from osdu_ingest.sandbox.settings import Settings

_ISO_3166 = """
    AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW BY BZ CA
    CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA
    GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP
    KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS
    MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS
    RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW
    TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW
"""
COUNTRIES = frozenset(_ISO_3166.split())
_TAG = re.compile("[-A-Za-z0-9]{3,100}")
_MAX_NAMES = 25


class _Names(msgspec.Struct):
    names: list[str] = []


def is_valid_tag(tag: str, settings: Settings) -> bool:
    return bool(_TAG.fullmatch(tag)) and (settings.legal_tags is None or tag in settings.legal_tags)


class LegalService:
    """Answers which legal tags are invalid."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.routes = [Route("legal", "POST", "/api/legal/v1/legaltags(?::|%3A)validate", self._validate, _names)]

    def _validate(self, request: Request) -> Reply:
        names = _names(request)
        if not 1 <= len(names) <= _MAX_NAMES:
            raise invalid(f"Between 1 and {_MAX_NAMES} names can be validated at a time")
        if errors := [f"Invalid name given: {name}" for name in names if not _TAG.fullmatch(name)]:
            raise invalid(*errors)
        unknown = [name for name in names if not is_valid_tag(name, self._settings)]
        return json_reply({"invalidLegalTags": [{"name": name, "reason": "LegalTag not found"} for name in unknown]})


def _names(request: Request) -> list[str]:
    return request.parse(_Names).names
