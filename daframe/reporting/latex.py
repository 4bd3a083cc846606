"""Text and tables as LaTeX that needs no package but booktabs."""

import re
import unicodedata

#: LaTeX's names for these are Unicode's, which however spells lambda without its b.
_GREEK = {
    letter: (str.capitalize if letter.isupper() else str.lower)(unicodedata.name(letter).split()[-1])
    for letter in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΥΦΨΩ"
} | {"λ": "lambda", "Λ": "Lambda"}
_SIGNS = {"±": "pm", "→": "to", "←": "leftarrow", "≤": "leq", "≥": "geq", "≈": "approx", "∞": "infty", "ℓ": "ell"}
_ESCAPES = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # After a line break they would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"}
    | {"–": "--", "—": "---", "−": "$-$", "…": r"\dots{}", "‘": "`", "’": "'", "“": "``", "”": "''"}
    | {character: f"$\\{name}$" for character, name in (_GREEK | _SIGNS).items()}
)
#: pdfLaTeX sets the characters up to this one without a package, apart from those that its default font lacks.
_LAST_LATIN, _NOT_IN_FONT = "ž", "«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų"


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it stands."""
    # Two hyphens would join into a dash.
    pieces = re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", text))
    return "{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character == "€" or (character <= _LAST_LATIN and character not in _NOT_IN_FONT):
        return character
    # Only XeLaTeX and LuaLaTeX define \Umathchar. pdfLaTeX would stop at the character, so it gets a stand-in.
    base = unicodedata.normalize("NFD", character)[0]
    stand_in = base if base.isascii() and base.isalpha() else f"[U+{ord(character):04X}]"
    return rf"{{\ifdefined\Umathchar {character}\else {stand_in}\fi}}"


def tabular(rows: list[list[str]], numeric: list[bool], bold: list[list[bool]]) -> str:
    """The first row holds the headings."""

    def entry(text: str, number: bool, strong: bool) -> str:
        if number:
            text = re.sub(r"(?<![\w.])-(?=\d)", "−", text)
        return rf"\textbf{{{latex_text(text)}}}" if strong else latex_text(text)

    numbers = [[False] * len(numeric), *[numeric] * (len(rows) - 1)]
    head, *body = (" & ".join(map(entry, *row)) + r" \\" for row in zip(rows, numbers, bold, strict=True))
    alignment = "".join("r" if right else "l" for right in numeric)
    opening = rf"\begin{{tabular}}{{{alignment}}} % needs \usepackage{{booktabs}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])
