"""Markdown with formulas as inert HTML. Formulas become MathML, which needs no script or font."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

_MAX_FORMULA = 2000
_MACRO = re.compile(r"\\([egx]?def|let|(re)?new(command|environment))\b")  # they can run for ever
# The converter knows only one of the ways to set equations under one another.
_ALIGNED = re.compile(r"\\(begin|end)\{(?:align(?:ed)?|gather(?:ed)?|eqnarray|split)\*?\}")
_BRACKETED = re.compile(r"(`+).*?\1|\\\\?\((.+?)\\\\?\)|\\\\?\[(.+?)\\\\?\]", re.DOTALL)
_MATHML = """math mrow mi mn mo mtext mspace mfrac msqrt mroot mstyle mpadded msub msup msubsup
    munder mover munderover mtable mtr mtd menclose"""
_MATH_ATTRIBUTES = """display mathvariant stretchy fence form accent linethickness displaystyle
    columnalign movablelimits"""
_HTML = """p br hr h1 h2 h3 h4 h5 h6 blockquote pre code em strong b i u s sub sup ul ol li table
    thead tbody tr th td img"""
_PICTURE = re.compile(r"data:image/(png|jpeg|gif);base64,")


def _formula(tex: str, is_block: bool) -> str:
    try:
        if len(tex) <= _MAX_FORMULA and not _MACRO.search(tex):
            # The converter passes \text through as it is, and would read a < there as a tag.
            plain = re.sub(r"\\text\w*\{[^{}]*\}", lambda m: m[0].replace("<", "＜"), tex)
            return convert(
                _ALIGNED.sub(r"\\\1{align*}", plain), display="block" if is_block else "inline"
            )
    except Exception:  # it reports bad TeX with many types of error
        pass
    return f"<code>{escape(tex)}</code>"


@cache
def _parser(with_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": with_html}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)
    if not with_html:  # an address then shows as it was typed, and leads nowhere
        parser.disable(["link", "image", "autolink", "reference"])
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(rule, _render_formula)
    return parser


def _render_formula(_: Any, tokens: Sequence[Any], place: int, *rest: Any) -> str:
    return _formula(tokens[place].content.strip(), tokens[place].type != "math_inline")


def _with_dollars(found: re.Match[str]) -> str:
    return f"${found[2]}$" if found[2] else f"$${found[3]}$$" if found[3] else found[0]


def _local(tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "src" and not _PICTURE.match(value) else value


@cache
def _cleaner() -> nh3.Cleaner:
    attributes = {tag: set(_MATH_ATTRIBUTES.split()) for tag in _MATHML.split()}
    return nh3.Cleaner(
        tags={*_HTML.split(), *_MATHML.split()},
        attributes=attributes | {"img": {"src", "alt"}, "ol": {"start"}},
        attribute_filter=_local,
        url_schemes={"data"},
    )


@lru_cache(maxsize=256)  # a class shares its prompts, rubrics and comments
def rich_text(text: str, with_html: bool = False) -> Markup:
    """HTML in the text stays text, unless `with_html`, as for a handout's own."""
    if len(re.findall(r"\\[(\[]|`", text)) < 400:
        text = _BRACKETED.sub(_with_dollars, text)
    return Markup(_cleaner().clean(_parser(with_html).render(text)))
