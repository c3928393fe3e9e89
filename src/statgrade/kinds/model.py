"""A fitted model, judged by what it estimates, or by how well it predicts held-back rows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from statgrade.catalogue.models import UNFITTED
from statgrade.compare.fits import difference, is_exact, same_coding, same_fit
from statgrade.compare.forms import FormError
from statgrade.compare.marks import Cases, Mark, mark_for
from statgrade.compare.show import count, show, signature
from statgrade.inspection.answers import Answers, Reads
from statgrade.inspection.fits import Fit, fit_of
from statgrade.inspection.fitting import watch_fits
from statgrade.inspection.formula_copies import allow_copies
from statgrade.inspection.holds import Hold
from statgrade.inspection.models import is_model
from statgrade.inspection.namespace import LocalAnswers
from statgrade.kinds.base import Code, Context, Kind, Outline, unanswered
from statgrade.kinds.own_model import OwnModel
from statgrade.kinds.predicts import AS_THEY_ARE, Predicts

__all__ = ["Model", "Predicts", "is_model"]
_MALFORMED = (TypeError, ValueError, AttributeError, LookupError)  # what a forged `Fit` raises


@dataclass
class Fitted:
    """What an author's code gave."""

    model: Any
    fit: Fit | None
    target: Predicts | None = None


@dataclass
class Model(Kind):
    """The reference returns a fitted model, or `Predicts` if any good enough model will do."""

    name: ClassVar[str] = "model"
    reads: ClassVar[Reads] = "model"

    def expect(self, code: Code, context: Context) -> Fitted:
        result = _run(code, context)
        if isinstance(result, Predicts):
            return Fitted(result.model, fit_of(result.model), result.shuffled(context.rng()))
        return Fitted(result, fit_of(result))

    def example(self, code: Code, context: Context) -> Any:
        result = _run(code, context)
        return result.model if isinstance(result, Predicts) else result

    def validate(self, expected: Fitted) -> None:
        fit = expected.fit
        if fit is None or fit.state == "unfitted":
            raise FormError("no fitted model")
        if expected.target:
            expected.target.validate()
        elif not fit.rows:
            raise FormError("a model whose fit cannot be read. Ask for its predictions instead")

    def observe(self, name: str, answers: Answers, cases: Cases) -> Fit | None:
        # No slip is looked for on held-back rows: an edit that helps there would tell of them.
        return None if cases.right.target else answers.model(name)

    def accepts(self, found: Fit | None, expected: Fitted, cases: Cases) -> bool:
        with suppress(*_MALFORMED):
            if found and found.state == "fitted" and expected.fit:
                return same_fit(found, expected.fit, self.form.tolerance)
        return False

    def passes(self, name: str, answers: Answers, cases: Cases) -> bool:
        return self.judge(name, answers, cases).credit == 1

    def judge(self, name: str, answers: Answers, cases: Cases) -> Mark:
        right: Fitted = cases.right
        if mark := self.check_form(name, answers, self.outline(right)):
            return mark
        fit = answers.model(name)
        assert fit
        try:
            seen = self.describe(name, fit)
            if right.target:
                mark = right.target.judge(name, answers, seen)
                if mark.verdict == "wrong":
                    known = (
                        one for one in cases.others() if self.accepts(fit, one.expected, cases)
                    )
                    mark = next((mark_for(one, seen, seen) for one in known if one.mistake), mark)
            else:
                mark = self._compare(fit, seen, cases)
            mark.seen, mark.found = seen, self.echo(fit)
        except _MALFORMED:
            return _held(f"`{name}` is a model.")
        if _is_followed(mark, fit, right):
            mark.carry = OwnModel(name, answers, fit, right.model, right.fit)
        return mark

    def _compare(self, fit: Fit, seen: str, cases: Cases) -> Mark:
        right = cases.right.fit
        for one in cases.expectations():
            if self.accepts(fit, one.expected, cases):
                exact = one.expected is cases.right and is_exact(fit, right)
                return replace(mark_for(one, seen, seen), exact=exact)
        if not fit.rows:
            return _held(seen)
        if cases.brief:  # the child may have seen right answers, which its names could spell out
            fit = replace(fit, parts=replace(fit.parts, names=[""] * len(fit.parts.names)))
        if slip := difference(fit, right):
            message = f"{seen} {slip.idea}"
            return Mark("mistake", message, slip.credit, slip.name, slip.idea)
        return Mark("wrong", f"{seen} Its estimates are not those of the question's model.")

    def describe(self, name: str, found: Fit) -> str:
        rows = f", on {count(found.rows, 'row')}" if found.rows else ""
        return f"`{name}` is {_sort(found)}{rows}."

    def echo(self, found: Fit) -> str:
        terms = [str(name)[:30] for name in found.parts.names[:8]]
        if not terms:
            return found.label or "a function"
        return f"{found.label}({', '.join(terms)}) {signature([found.spreads.get('fitted')])[:4]}"

    def outline(self, expected: Fitted) -> Outline:
        return {"predicts": expected.target is not None}

    def check_form(self, name: str, answers: Answers, outline: Outline) -> Mark | None:
        fit = answers.model(name)
        if fit is None:
            found = answers.read(name)
            wrong = Mark("wrong", f"`{name}` is {show(found)}, where the fitted model is wanted.")
            return unanswered(name, found) or wrong
        if fit.state == "unfitted":
            seen = f"`{name}` has not been fitted."
            return Mark("wrong", f"{seen} {UNFITTED.idea}", seen=seen)
        if fit.state == "function" and not outline["predicts"]:
            return Mark("wrong", f"`{name}` is a function, where the fitted model is wanted.")
        return None

    def describe_form(self, name: str, answers: Answers, outline: Outline) -> str:
        fit = answers.model(name)
        assert fit
        return f"It is {_sort(fit)}. {AS_THEY_ARE if outline['predicts'] else ''}".strip()

    def imitate(self, name: str, code: Code, result: Any) -> Answers:
        fitted: Fitted = result()
        return LocalAnswers({name: fitted.model})


def _run(code: Code, context: Context) -> Any:
    watch_fits(code.__globals__)
    result = code(*context.arguments)
    if watch_fits(code.__globals__):  # it imported its library itself
        result = code(*context.arguments)
    allow_copies()
    return result


def _sort(fit: Fit) -> str:
    if fit.state == "function":
        return "a function"
    return f"a fitted `{fit.label}`" if fit.label else "a model"


def _is_followed(mark: Mark, fit: Fit, right: Fitted) -> bool:
    """Whether later answers may follow from this model's own numbers.

    A right model with another reference level or scale has other coefficients. A later question
    still asks for the reference's, so to read off one's own is a mistake there.
    """
    if mark.verdict == "held" or mark.mistake == "constant" or mark.exact:
        return False
    if right.target or mark.verdict != "correct":
        return True
    return bool(right.fit and same_coding(fit, right.fit))


def _held(seen: str) -> Mark:
    hold = Hold("model")
    return Mark("held", f"{seen} This answer {hold.reason()}, so staff will look at it.", hold=hold)
