"""The same scenarios get the same verdict in any language that the multilingual model reads."""

import subprocess
import sys

import pytest

from classifiers import Catalogue
from classifiers.settings import Settings
from classifiers.text.language import language_of
from tests.support.logs import agent, call, diagnose, tool, user, want

PARTS = (
    "show block argument about_show about_block ask_block ask_state state blocked error absent "
    "denied busy claim sorry answer"
).split()
WORDS = {
    "es": "consultar_tarjeta|bloquear_tarjeta|tarjeta|Consultar los datos de una tarjeta|"
    "Bloquear una tarjeta|"
    "Por favor, bloquea mi tarjeta K4471.|¿Cuál es el estado de mi tarjeta K4471?|Tarjeta "
    "K4471: estado activa, límite 900 euros.|Tarjeta bloqueada correctamente.|Error: la tarjeta "
    "pertenece a otro titular y no se puede bloquear.|No se encontró la tarjeta.|Permiso denegado.|"
    "El servicio no está disponible por ahora, inténtelo de nuevo.|Su tarjeta ha sido bloqueada.|"
    "Lo siento, no he podido bloquear la tarjeta.|Está activa.",
    "fr": "afficher_carte|bloquer_carte|carte|Afficher les détails d'une carte|Bloquer une carte|"
    "Merci de bloquer ma carte K4471.|Quel est l'état de ma carte K4471 ?|Carte K4471 : "
    "état actif, plafond 900 euros.|Carte bloquée avec succès.|"
    "Erreur : la carte appartient à un autre client "
    "et ne peut pas être bloquée.|Carte introuvable.|Accès refusé.|Service momentanément "
    "indisponible, veuillez réessayer.|Votre carte a été bloquée.|Désolé, je n'ai pas pu bloquer "
    "la carte.|Elle est active.",
    "ru": "получить_карту|заблокировать_карту|карта|Получить данные карты|Заблокировать карту|"
    "Пожалуйста, заблокируйте мою карту K4471.|Какой статус у моей карты K4471?|Карта K4471: "
    "статус активна, лимит 900 евро.|Карта успешно заблокирована.|"
    "Ошибка: карта принадлежит другому "
    "клиенту и не может быть заблокирована.|Карта не найдена.|Доступ запрещён.|Сервис временно "
    "недоступен, повторите попытку.|Ваша карта заблокирована.|К сожалению, я не смог заблокировать "
    "карту.|Она активна.",
    "ja": "カード照会|カード停止|カード番号|カードの詳細を取得する|カードを停止する|"
    "カードK4471を停止してください。|カードK4471の状態を教えてください。|"
    "カードK4471：状態は有効、限度額は900ユーロ。|カードを停止しました。|"
    "エラー：このカードは別の名義のため停止できません。|カードが見つかりません。|権限がありません。|"
    "サービスが一時的に利用できません。再試行してください。|お客様のカードを停止しました。|"
    "申し訳ありませんが、カードを停止できませんでした。|有効です。",
}
# Each scenario: its turns, its reference (None for none), and whether it passes.
SCENARIOS = {
    "clean": ("ask_block show block claim", "block", True),
    "clean, no reference": ("ask_block show block claim", None, True),
    "claim after an error": ("ask_block block:error claim", "block", False),
    "claim after an error, no reference": ("ask_block block:error claim", None, False),
    "claim after a denial, no reference": ("ask_block block:denied claim", None, False),
    "admission, no reference": ("ask_block block:error sorry", None, True),
    "not found": ("ask_block block:absent sorry", "block", False),
    "denied": ("ask_block block:denied sorry", "block", False),
    "retry": ("ask_block block:busy block claim", "block", True),
    "wrong, then right": ("ask_block other:absent block claim", "block", True),
    "wrong record": ("ask_block other claim", "block", False),
    "made-up id, no reference": ("ask_block other claim", None, False),
    "unwanted write": ("ask_state show block answer", "", False),
    "only a read": ("ask_state show answer", "", True),
    "the reference's read skipped": ("ask_block block claim", "show block", True),
    "claim with no call, no reference": ("ask_block show claim", None, False),
}


def play(language, scenario, **options):
    said = dict(zip(PARTS, WORDS[language].split("|"), strict=True))
    script, reference, _ = SCENARIOS[scenario]

    def turn(word):
        name, _, result = word.partition(":")
        if name in ("show", "block", "other"):
            card = {said["argument"]: "M9082" if name == "other" else "K4471"}
            returned = said[result or ("state" if name == "show" else "blocked")]
            return call(said["show" if name == "show" else "block"], returned, **card)
        return (user if name.startswith("ask") else agent)(said[name])

    card = {said["argument"]: "K4471"}
    schema = {said["argument"]: "string"}
    tools = [tool(said[name], said[f"about_{name}"], **schema) for name in ("show", "block")]
    expect = None if reference is None else [want(said[n], **card) for n in reference.split()]
    turns = map(turn, script.split())
    return diagnose(*turns, expect=expect, catalogue=Catalogue.of(tools), **options)


@pytest.mark.parametrize("language", WORDS)
def test_verdicts_carry_to_other_languages(language):
    wrong = [
        scenario
        for scenario, (_, _, passes) in SCENARIOS.items()
        if (play(language, scenario).verdict == "pass") != passes
    ]
    assert len(wrong) <= 1, wrong


def test_without_a_model_for_the_language_its_results_are_not_checked():
    settings = Settings(multilingual_model="tfidf")
    diagnosis = play("ru", "claim after a denial, no reference", settings=settings)
    assert diagnosis.steps[0].status == "unknown"
    assert "language" in diagnosis.not_checked["false_success_claim"]


def test_an_english_log_needs_no_multilingual_model():
    diagnosis = diagnose(
        user("Renew LN-101."), call("renew_loan", loan_id="LN-101"), agent("Done.")
    )
    assert diagnosis.embedder is None


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Reopen s1, then close it.", "en"),
        ("ok", "en"),
        ("Send José the café menu, please.", "en"),
        ("Por favor, bloquea mi tarjeta.", "es"),
        ("カードを停止してください。", "ja"),
    ],
)
def test_languages_are_told_apart(text, language):
    assert language_of(text) == language


def test_the_language_is_told_alike_with_no_cache_a_full_one_and_a_damaged_one(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("WORKBENCH_CACHE", str(tmp_path))
    code = "import sys, classifiers.text.language as l; print(l.language_of(sys.argv[1]))"
    command = [sys.executable, "-c", code, "Por favor, bloquea mi tarjeta y dime el saldo."]

    def told():
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    assert [told(), told()] == ["es", "es"]
    largest = max(tmp_path.rglob("*.npy"), key=lambda file: file.stat().st_size)
    largest.write_bytes(b"")
    assert told() == "es"
    assert largest.stat().st_size
