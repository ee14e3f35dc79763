import io
import json
import zipfile
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dialogkit.scraping.chat_logs import LONG_PAUSE
from dialogkit.scraping.clock import read_moment, seconds_between

# Over midnight and the end of a month, and then after a night's sleep.
CHAT = [
    (datetime(2026, 1, 31, 23, 58), "Ada", "Still up? (I am)"),
    (datetime(2026, 2, 1, 0, 3), "Bo Lund", "Note: barely <3"),
    (datetime(2026, 2, 1, 0, 4), "Ada", "Bring:\n- rope\n\n- jam"),
    (datetime(2026, 2, 1, 11, 59), "Bo Lund", "[yawns] Which jam?"),
    (datetime(2026, 2, 1, 12, 1), "Ada", "<plum>"),
]
LINES = [(sender, text) for _, sender, text in CHAT]
SCENES = [[text for _, text in LINES[:3]], [text for _, text in LINES[3:]]]
ARABIC_DIGITS = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
STAMPS = {
    "android": lambda t: f"{t:%d/%m/%Y, %H:%M} - ",
    "us": lambda t: f"{t.month}/{t.day}/{t:%y}, {t.hour % 12 or 12}:{t:%M}\u202f{'AP'[t.hour > 11]}M - ",
    "german": lambda t: f"{t:%d.%m.%y, %H:%M} - ",
    "dutch": lambda t: f"{t:%d-%m-%Y %H:%M} - ",
    "spanish": lambda t: f"{t.day}/{t.month}/{t.year}, {t:%I:%M}\xa0{'ap'[t.hour > 11]}.\xa0m. - ",
    "canadian": lambda t: f"{t:%Y-%m-%d, %I:%M} {'ap'[t.hour > 11]}.m. - ",
    "finnish": lambda t: f"{t.day}.{t.month}.{t.year} klo {t.hour}.{t:%M} - ",
    "french": lambda t: f"{t:%d/%m/%Y} à {t:%H:%M} - ",
    "korean": lambda t: f"{t.year}. {t.month}. {t.day}. {('오전', '오후')[t.hour > 11]} {t:%I:%M} - ",
    "arabic": lambda t: f"{t.day}\u200f/{t.month}\u200f/{t.year}، {t:%I:%M} {'صم'[t.hour > 11]} - ".translate(
        ARABIC_DIGITS
    ),
    "ios": lambda t: f"[{t:%d/%m/%Y, %H:%M:%S}] ",
    "ios us": lambda t: f"[{t:%m/%d/%y, %I:%M:%S}\u202f{'AP'[t.hour > 11]}M] ",
    "ios chinese": lambda t: f"[{t:%Y/%m/%d} {'上下'[t.hour > 11]}午{t:%I:%M:%S}] ",
    "old ios": lambda t: f"{t:%d/%m/%Y %H:%M:%S}: ",
    "copied": lambda t: f"[{t:%H:%M, %d/%m/%Y}] ",
}


def whatsapp(stamp=STAMPS["android"]):
    return "".join(f"{stamp(time)}{sender}: {text}\n" for time, sender, text in CHAT)


@pytest.mark.parametrize("stamp", STAMPS)
def test_whatsapp_in_any_locale(imported, stamp):
    result = imported("chat.txt", whatsapp(STAMPS[stamp]).replace("\n", "\r\n"))
    assert result.lines == LINES
    assert result.scenes == SCENES


@pytest.mark.parametrize("stamp", ["android", "ios"])
def test_whatsapp_notices_and_stubs_are_left_out(imported, stamp):
    messages = {
        "Messages and calls are end-to-end encrypted. Learn more.": None,
        'Ada changed the group name from "Jam" to "Jam: the plan"': None,
        "Jam: \u200eAda hat die Gruppe erstellt.": None,
        "Ada: <Media omitted>": None,
        "Ada: <Medien ausgeschlossen>": None,
        "Ada: <Без медиафайлов>": None,
        "Ada: <媒体文件已省略>": None,
        "Ada: \u200e<attached: 0001-PHOTO.jpg>": None,
        "Ada: \u200eimagem ocultada": None,
        "Ada: Jam.pdf • \u200e2 pages \u200edocument omitted": None,
        "Ada: PTT-20260131-WA0014.opus (archivo adjunto)": None,
        "Ada: This message was deleted": None,
        "Ada: Se eliminó este mensaje.": None,
        "Ada: Missed voice call": None,
        "Ada: null": None,
        "Ada: ": None,
        "Ada: location: https://maps.google.com/?q=1.5,2.5": None,
        "Ada: POLL:\nWhich jam?\nOPTION: Plum (1 vote)": None,
        "Ada: IMG-20260131-WA0001.jpg (file attached)\nOur jam": "Our jam",
        "Ada: Our other jam \u200eimage omitted": "Our other jam",
        "Ada: Plum <This message was edited>": "Plum",
        "Ada: Damson \u200e<Diese Nachricht wurde bearbeitet.>": "Damson",
        "~\u202fAda: I omitted the sugar (all of it)": "I omitted the sugar (all of it)",
        "Ada: Video call?": "Video call?",
        "Ada: See jam.com (not a joke)": "See jam.com (not a joke)",
    }
    content = "".join(f"{STAMPS[stamp](CHAT[0][0])}{message}\n" for message in messages)
    assert imported("chat.txt", content).lines == [("Ada", text) for text in messages.values() if text]


def test_whatsapp_as_the_phone_packs_it(imported):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("0001-PHOTO.jpg", b"\xff\xd8")
        archive.writestr("_chat.txt", whatsapp(STAMPS["ios"]))
    assert imported("Chat.zip", file.getvalue()).lines == LINES


def telegram():
    messages = [{"type": "service", "date": "2026-01-31T20:00:00", "actor": "Ada", "text": ""}]
    for time, sender, text in CHAT:
        message = {"type": "message", "date": time.isoformat(), "from": sender}
        messages.append(message | {"text": [text[:3], {"type": "bold", "text": text[3:]}]})
        messages.append(message | {"text": "", "photo": "photos/1.jpg"})
        messages.append(message | {"text": "Breaking news", "forwarded_from": "The Post"})
    return {"name": "Jam", "type": "private_group", "messages": messages}


def telegram_page():
    escaped = ((t, who, text.replace("<", "&lt;").replace("\n", "<br>")) for t, who, text in CHAT)
    return (
        '<div class="history"><div class="message service"><div class="body details">1 May</div></div>'
        + "".join(
            f'<div class="message default clearfix"><div class="body"><div class="pull_right date details" '
            f'title="{time:%d.%m.%Y %H:%M:%S} UTC+01:00">1</div><div class="from_name">\n{sender}\n</div>'
            f'<div class="text">\n{text}\n</div></div></div>'
            for time, sender, text in escaped
        )
    )


def discord():
    author = {"name": "ada_1", "nickname": "Ada"}
    return [{"type": "GuildMemberJoin", "content": "Joined the server.", "author": author}] + [
        {
            "type": "Reply",
            "timestamp": f"{time.isoformat()}.12+00:00",
            "content": text,
            "author": {"name": "x", "nickname": sender},
        }
        for time, sender, text in CHAT
    ]


def discord_text():
    rule = "=" * 62 + "\n"
    blocks = [
        f"[{time:%m/%d/%Y %I:%M %p}] {sender} (pinned)\n{text}\n\n{{Reactions}}\n👍 (2)\n\n"
        for time, sender, text in CHAT
    ]
    notice = "[01/31/2026 11:50 PM] Ada\nPinned a message.\n\n\n"
    top, end = f"{rule}Guild: Jam\nChannel: general\n{rule}\n", f"{rule}Exported 6 message(s)\n{rule}"
    return top + notice + "".join(blocks) + end


def discord_csv():
    rows = [(CHAT[0][0], "Ada", "Pinned a message."), (CHAT[0][0], "Ada", ""), *CHAT]
    lines = (
        f'"7","{sender}","{time.isoformat()}.0000000+00:00","{text}","",""\n' for time, sender, text in rows
    )
    return "AuthorID,Author,Date,Content,Attachments,Reactions\n" + "".join(lines)


def newest_first():
    messages = [
        {"sender_name": sender, "timestamp_ms": int(time.timestamp() * 1000), "content": text}
        for time, sender, text in reversed(CHAT)
    ]
    return json.dumps({"participants": [{"name": "Ada"}, {"name": "Bo Lund"}], "messages": messages})


EXPORTS = {
    "telegram.json": json.dumps(telegram(), indent=1),
    "account.json": json.dumps({"about": "", "chats": {"list": [telegram(), {"messages": []}]}}),
    "messages.html": telegram_page(),
    "discord.json": json.dumps({"guild": {}, "channel": {"name": "general"}, "messages": discord()}),
    "api.json": json.dumps(discord()[::-1]),
    "discord.txt": discord_text(),
    "discord.csv": discord_csv(),
    "messenger.json": newest_first(),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_other_messengers(imported, name):
    result = imported(name, EXPORTS[name])
    assert sorted(result.lines) == sorted(LINES)
    assert sorted(result.scenes) == SCENES
    assert "skipped" not in result.said


@given(
    st.sampled_from(list(STAMPS)),
    st.datetimes(datetime(2010, 1, 1), datetime(2040, 1, 1)),
    st.integers(0, 3000),
)
def test_a_pause_is_long_or_short_as_the_calendar_says(stamp, start, minutes):
    written = (
        STAMPS[stamp](time).replace("\u200f", "").strip("[]-: ")
        for time in (start, start + timedelta(minutes=minutes))
    )
    assert (abs(seconds_between(*map(read_moment, written))) >= LONG_PAUSE) == (minutes * 60 >= LONG_PAUSE)


@pytest.mark.parametrize(
    "form",
    [
        "[{t:%d/%m, %H:%M}] {sender}: {text}\n",
        "{sender}, [{t:%d.%m.%Y %H:%M}]\n[In reply to Cy]\n{text}\n\n"
        "{sender}, [{t:%d.%m.%Y %H:%M}]\n[ Photo ]\n",
        "{sender} — {t:%m/%d/%Y %I:%M %p}\n{text}\n",
    ],
    ids=["whatsapp", "telegram", "discord"],
)
def test_messages_copied_from_a_window(imported, form):
    result = imported("chat.txt", "".join(form.format(t=t, sender=who, text=text) for t, who, text in CHAT))
    assert (result.lines, result.scenes) == (LINES, SCENES)


@pytest.mark.parametrize(
    "stub",
    [
        "<미디어 파일 제외됨>",
        "ENCUESTA:\n¿Pan?\nOPCIÓN: Sí (1 voto)\nOPCIÓN: No (0 votos)",
        "EVENT: Picnic\nEvent Start time: 1767520000000",
    ],
    ids=range(3),
)
def test_polls_events_and_media_in_other_languages(imported, stub):
    texts = ["Coming?", stub, "LIST:\n- rope (2 yards)"]
    log = "".join(f"04/01/2026, 10:0{n} - Ada: {text}\n" for n, text in enumerate(texts))
    assert imported("chat.txt", log).column("text") == texts[::2]


def test_messenger_and_slack(imported):
    messages = [
        {"sender_name": sender, "timestamp_ms": int(t.timestamp()) * 1000, "content": text}
        for t, sender, text in reversed(CHAT)
    ]
    result = imported("chat.json", json.dumps({"participants": [{"name": "Ada"}], "messages": messages}))
    assert (result.lines, result.scenes) == (LINES, SCENES)

    joined = {"type": "message", "subtype": "channel_join", "user": "U3", "text": "joined", "ts": "1.0"}
    messages = [
        {"type": "message", "user": f"U{len(sender)}", "ts": str(t.timestamp())}
        | {"text": text.replace("<", "&lt;"), "user_profile": {"real_name": sender}}
        for t, sender, text in CHAT
    ]
    result = imported("chat.json", json.dumps([joined, *messages]))
    assert (result.lines, result.scenes) == (LINES, SCENES)


def test_an_accounts_notes_and_login_codes_are_left_out(imported):
    def chat(kind, text):
        message = {"type": "message", "date": "2024-03-01T10:00:00", "from": "Ada", "text": text}
        return {"type": kind, "name": kind, "messages": [message]}

    codes = [chat("verification_codes", "1234"), chat("personal_chat", "Code: 5678") | {"id": 777000}]
    account = {
        "chats": {"list": [chat("saved_messages", "Door 12"), *codes, chat("personal_chat", "Ready?")]}
    }
    assert imported("result.json", json.dumps(account)).lines == [("Ada", "Ready?")]


def test_a_message_sent_through_a_bot_is_its_senders(imported):
    body = '<div class="body"><div class="from_name">Ada via @maps</div><div class="text">Here.</div></div>'
    page = f'<html><div class="history"><div class="message default">{body}</div></div></html>'
    assert imported("messages.html", page).lines == [("Ada", "Here.")]


def test_times_that_a_spreadsheet_saved_as_numbers(imported):
    rows = "45365.4166,Ada,Ready?\n45365.4173,Bram,Yes.\n45365.75,Ada,Back?\n45365.7507,Bram,No.\n"
    assert imported("a.csv", f"timestamp,sender,message\n{rows}").scenes == [
        ["Ready?", "Yes."],
        ["Back?", "No."],
    ]


def test_a_name_is_the_same_with_its_accent_saved_apart(imported):
    result = imported("a.csv", "sender,message\nZoë,Ready?\nBram,Yes.\nZoe\u0308,To the cafe\u0301!\n")
    assert result.lines == [("Zoë", "Ready?"), ("Bram", "Yes."), ("Zoë", "To the café!")]


def test_a_stop_after_a_characters_name_makes_no_other(imported):
    result = imported("a.csv", "character,line\nAda,Ready?\nBram,Yes.\nAda.,Good.\n")
    assert result.column("speaker") == ["Ada", "Bram", "Ada"]
