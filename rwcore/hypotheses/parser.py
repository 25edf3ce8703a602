"""The parser for hypotheses, such as `X in Blocking < X in Control`."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from rwcore.common.parameter import Parameter, format_number, quote_text
from rwcore.design import Design, DesignError, SourceLocation
from rwcore.design.cue_names import CUE_PATTERN, normalize_punctuation, parse_compound
from rwcore.design.errors import START_LOCATION, format_unique_list
from rwcore.design.parser.phase_grammar import parse_parameter_value
from rwcore.engine.probes import list_probes
from rwcore.hypotheses.contrast import Operand, ProbeReference, find_probe
from rwcore.hypotheses.formatting import Hypothesis, format_operand, format_probe, list_spellings

T = TypeVar("T")
MAX_HYPOTHESES = 20
NO_PROBES_MESSAGE = "This design has no probes. Add a test phase, as in: Paired | 10A+ | #A"
_EXAMPLE_HINT = "as in: X in Blocking < X in Control"
_CONSTANT_PARAMETER = Parameter("level", "", "A side", "", 0, -1e6, 1e6)

_NUMBER_PATTERN = re.compile(
    r"[+-]?(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|zero\b", re.I
)
_PROBE_PATTERN = re.compile(rf"#?\s*((?:{CUE_PATTERN})+)")
_MINUS_PATTERN = re.compile(r"-|minus\b", re.I)
_TIMES_PATTERN = re.compile(r"[×*]|times\b", re.I)
_OPEN_PATTERN, _CLOSE_PATTERN = re.compile(r"\("), re.compile(r"\)")
_IN_PATTERN = re.compile(r"(?:,\s*)?(?:in|at)\b|,", re.I)
_FOR_PATTERN = re.compile(r"for\b", re.I)
_BELOW_PATTERN = re.compile(
    r"<(?!=)|(?:is\s+)?(?:below|(?:less|lower|smaller|weaker)\s+than)\b", re.I
)
_ABOVE_PATTERN = re.compile(
    r">(?!=)|(?:is\s+)?(?:above|(?:more|greater|higher|larger|stronger)\s+than)\b", re.I
)
_PHRASE_PATTERN = re.compile(r".*?(?=\s+(?:in|for|is|below|above|minus|-)\s|\s*[<>=,]|$)", re.I)


class _ParsedReference(NamedTuple):
    """A probe reference, possibly incomplete, and its offset in the source text."""

    term: ProbeReference
    offset: int


class _ParsedOperand(NamedTuple):
    """An unresolved operand: `factor` × (first reference − second), or a constant `factor`."""

    references: list[_ParsedReference]
    factor: float = 1.0

    def get_explicit_values(self, field: str) -> set[str | int]:
        """Return the explicit values of `field`, a field of `ProbeReference`."""
        return {value for reference in self.references if (value := getattr(reference.term, field))}


class _HypothesisParser:
    """A recursive-descent parser of one hypothesis, which resolves names against a design."""

    def __init__(self, text: str, design: Design, location: SourceLocation) -> None:
        self.text, self.offset, self.location = normalize_punctuation(text), 0, location
        self.design, self.probes = design, list_probes(design)
        self._advance(0)

    def _advance(self, offset: int) -> None:
        """Move to the first non-whitespace character at or after `offset`."""
        self.offset = len(self.text) - len(self.text[offset:].lstrip())

    def create_error(self, message: str, offset: int | None = None) -> DesignError:
        """Create an error located at `offset`, by default the current offset."""
        return DesignError(
            message, self.location.shift_column(self.offset if offset is None else offset)
        )

    def peek_phrase(self) -> str:
        """Return the phrase at the current offset, for error messages, without consuming it."""
        match = _PHRASE_PATTERN.match(self.text, self.offset)
        return (match[0] if match else "") or self.text[self.offset :]

    def consume_pattern(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consume and return a match of `pattern` at the current offset, if there is one."""
        if match := pattern.match(self.text, self.offset):
            self._advance(match.end())
        return match

    def _consume_name(self, names: Mapping[str, T]) -> T | None:
        """Consume the longest matching key of `names`, and return its value. Case breaks ties."""
        matches = []
        for name in names:
            end = self.offset + len(name)
            candidate, boundary = self.text[self.offset : end], self.text[end - 1 : end + 1]
            if candidate.lower() == normalize_punctuation(name).lower() and not re.fullmatch(
                r"\w\w", boundary
            ):
                matches.append((end, candidate == name, name))
        if not matches:
            return None
        end, _, name = max(matches)
        self._advance(end)
        return names[name]

    def _parse_compound(self) -> str:
        """Consume a probe's compound, and return its canonical name."""
        start, compounds = self.offset, {probe.compound: probe.compound for probe in self.probes}
        match = self.consume_pattern(_PROBE_PATTERN)
        if not match:
            actual_clause = f", not {quote_text(self.peek_phrase())}" if self.peek_phrase() else ""
            raise self.create_error(
                f"A probe or a number goes here{actual_clause}, {_EXAMPLE_HINT}"
            )
        spellings = [match[1], f"({match[1]})"]
        with suppress(DesignError):
            spellings.append("".join(parse_compound(match[1], self.location)))
        compounds = {name.casefold(): name for name in compounds}
        for spelling in spellings:
            if spelling.casefold() in compounds:
                return compounds[spelling.casefold()]
        message = f"No group has the probe {quote_text(match[1])}."
        raise self.create_error(
            f"{message} The probes are {format_unique_list(compounds.values())}.", start
        )

    def _list_qualifiers(self, term: ProbeReference) -> dict[str, str | int]:
        """Map each spelling that may still follow “in” to a group name or a phase number."""
        qualifiers: dict[str, str | int] = {}
        if term.phase is None:
            phase_count = max(len(group.phases) for group in self.design.groups)
            qualifiers |= {f"phase {number}": number for number in range(1, phase_count + 1)}
            for number, name in enumerate(self.design.phase_names, start=1):
                qualifiers |= dict.fromkeys(list_spellings("phase", name) if name else (), number)
        if not term.group:
            names = [group.name for group in self.design.groups]
            qualifiers |= {f"group {number}": name for number, name in enumerate(names, start=1)}
            qualifiers |= {
                spelling: name for name in names for spelling in list_spellings("group", name)
            }
        return qualifiers

    def _parse_reference(self) -> _ParsedReference:
        """Parse a probe with its optional group, phase and outcome qualifiers."""
        start = self.offset
        term = ProbeReference("", self._parse_compound())
        while True:
            if self.consume_pattern(_IN_PATTERN):
                term = self._parse_qualifier(term)
            elif not term.outcome and self.consume_pattern(_FOR_PATTERN):
                outcomes = {outcome: outcome for _, outcome in self.design.group_outcome_pairs}
                if not (outcome := self._consume_name(outcomes)):
                    message = f"There is no outcome called {quote_text(self.peek_phrase())}."
                    raise self.create_error(
                        f"{message} The outcomes are {format_unique_list(outcomes)}."
                    )
                term = term._replace(outcome=outcome)
            else:
                return _ParsedReference(term, start)

    def _parse_qualifier(self, term: ProbeReference) -> ProbeReference:
        """Parse the group or phase after “in”, and return `term` with it set."""
        qualifier = self._consume_name(self._list_qualifiers(term))
        if isinstance(qualifier, int):
            return term._replace(phase=qualifier)
        if qualifier:
            return term._replace(group=qualifier)
        if term.group:
            raise self.create_error(
                f"{quote_text(self.peek_phrase())} is not a phase. Write, say, “in phase 2”."
            )
        groups = format_unique_list(group.name for group in self.design.groups)
        message = f"There is no group or phase called {quote_text(self.peek_phrase())}."
        raise self.create_error(f"{message} The groups are {groups}.")

    def _parse_difference(self) -> list[_ParsedReference]:
        """Parse one probe reference, or two with a minus between them."""
        first = self._parse_reference()
        return [first, self._parse_reference()] if self.consume_pattern(_MINUS_PATTERN) else [first]

    def _consume_open_parenthesis(self) -> bool:
        """Consume a “(” that groups terms, as opposed to one that starts a cue's name."""
        start = self.offset
        try:
            self._parse_compound()
        except DesignError:
            self.offset = start
            return bool(self.consume_pattern(_OPEN_PATTERN))
        self.offset = start
        return False

    def parse_operand(self) -> _ParsedOperand:
        """Parse a number, a probe or a difference, with an optional multiplier."""
        start = self.offset
        if not (number := self.consume_pattern(_NUMBER_PATTERN)):
            return _ParsedOperand(self._parse_difference())
        literal = "0" if number[0].isalpha() else number[0]
        factor = parse_parameter_value(
            _CONSTANT_PARAMETER, literal, self.location.shift_column(start)
        )
        if not self.consume_pattern(_TIMES_PATTERN):
            return _ParsedOperand([], factor)
        is_parenthesized, references = self._consume_open_parenthesis(), self._parse_difference()
        if not self.consume_pattern(_CLOSE_PATTERN) if is_parenthesized else len(references) > 1:
            raise self.create_error(
                "A multiplied difference goes in brackets, as in: 0.5 × (A - AX)"
            )
        return _ParsedOperand(references, factor)

    def parse_operator(self) -> str:
        """Parse a comparison operator, and return "<" or ">"."""
        if self.consume_pattern(_BELOW_PATTERN):
            return "<"
        if self.consume_pattern(_ABOVE_PATTERN):
            return ">"
        actual_clause = (
            f", not {quote_text(self.text[self.offset :])}" if self.peek_phrase() else ""
        )
        raise self.create_error(
            f"“<”, “>”, “below” or “above” goes here{actual_clause}, {_EXAMPLE_HINT}"
        )

    def _resolve_group_and_outcome(
        self, reference: _ParsedReference, operands: list[_ParsedOperand]
    ) -> ProbeReference:
        """Fill in the group and outcome, if ambiguous from the first operand that names one."""
        term, offset = reference
        if not term.group:
            groups = dict.fromkeys(
                probe.group for probe in self.probes if probe.compound == term.compound
            )
            candidates: Collection[str | int] = (
                groups if len(groups) == 1 else _find_explicit_values(operands, "group")
            )
            if len(candidates) != 1:
                message = (
                    f"{term.compound} is probed in {format_unique_list(groups)}. Say which, as in"
                )
                raise self.create_error(
                    f"{message} “{term.compound} in {next(iter(groups))}”.", offset
                )
            term = term._replace(group=str(next(iter(candidates))))
        matches = list(filter(term.matches_probe, self.probes))
        if not matches:
            group_probes = [
                f"{probe.compound} in phase {probe.phase_number}"
                for probe in self.probes
                if probe.group == term.group
            ]
            probes_sentence = (
                f"It has {format_unique_list(group_probes)}." if group_probes else "It has none."
            )
            raise self.create_error(
                f"{quote_text(term.group)} has no such probe. {probes_sentence}", offset
            )
        outcomes = list(dict.fromkeys(probe.outcome for probe in matches))
        candidates = outcomes if len(outcomes) == 1 else _find_explicit_values(operands, "outcome")
        if len(candidates) != 1 or (outcome := str(next(iter(candidates)))) not in outcomes:
            outcome_list = format_unique_list(outcomes)
            message = f"{quote_text(term.group)} has the outcomes {outcome_list}. Say which"
            raise self.create_error(
                f"{message}, as in “{term.compound} for {outcomes[0]}”.", offset
            )
        return term._replace(outcome=outcome)

    def _apply_phase(
        self, terms: list[ProbeReference], phases: Collection[int | None]
    ) -> list[ProbeReference]:
        """Assign a phase to the `terms` that have none and that have a probe in that phase.

        This applies only if `phases` has exactly one element.
        """
        if len(phases) != 1:
            return terms
        updated_terms = (term._replace(phase=term.phase or next(iter(phases))) for term in terms)
        return [
            new if any(map(new.matches_probe, self.probes)) else old
            for old, new in zip(terms, updated_terms, strict=True)
        ]

    def _apply_last_phase(self, terms: list[ProbeReference]) -> list[ProbeReference]:
        """Set each term's phase to that of the last probe that it matches."""
        return [term._replace(phase=find_probe(term, self.probes).phase_number) for term in terms]

    def resolve_operands(self, left: _ParsedOperand, right: _ParsedOperand) -> list[Operand]:
        """Resolve every reference to one probe.

        A group, phase or outcome that is named once applies to the other term of its operand, and
        then to an operand that names none. A phase does not apply where it would compare a probe
        with itself, so `A - A in phase 2` is the last A minus that of phase 2.
        """
        operands, terms = (left, right), []
        for operand, other in (operands, operands[::-1]):
            explicit_terms = [
                self._resolve_group_and_outcome(reference, [operand, other])
                for reference in operand.references
            ]
            inherited_terms = self._apply_phase(
                explicit_terms, {term.phase for term in explicit_terms} - {None}
            )
            terms.append(
                inherited_terms
                if len(set(inherited_terms)) == len(inherited_terms)
                else explicit_terms
            )
        for index, operand in enumerate(operands):
            other = operands[1 - index]
            if not operand.get_explicit_values("phase") and other.get_explicit_values("phase"):
                other_terms = self._apply_last_phase(terms[1 - index])
                inherited_terms = self._apply_phase(
                    terms[index], {term.phase for term in other_terms}
                )
                terms[index] = terms[index] if inherited_terms == other_terms else inherited_terms
        return [
            self._build_operand(self._apply_last_phase(operand_terms), operand.factor)
            for operand, operand_terms in zip(operands, terms, strict=True)
        ]

    def _build_operand(self, terms: list[ProbeReference], factor: float) -> Operand:
        """Build a labeled operand from zero, one or two resolved `terms`."""
        if not terms:
            return Operand(factor, label=format_number(factor))
        operand = Operand(terms[0], terms[1] if len(terms) > 1 else None, factor)
        return operand._replace(label=format_operand(operand, self.design))


def _find_explicit_values(operands: Iterable[_ParsedOperand], field: str) -> Collection[str | int]:
    """Return the explicit values of `field` in the first of `operands` that has any."""
    return next(filter(None, (operand.get_explicit_values(field) for operand in operands)), ())


def parse_hypothesis(
    text: str, design: Design, location: SourceLocation = START_LOCATION
) -> Hypothesis:
    """Parse `text` as one comparison between the probes of `design`.

    Raises:
        DesignError: If `text` is invalid. The error's column is relative to `location`.
    """
    parser = _HypothesisParser(text, design, location)
    if not parser.probes:
        raise DesignError(NO_PROBES_MESSAGE, location)
    left, operator, right = parser.parse_operand(), parser.parse_operator(), parser.parse_operand()
    if remainder := parser.text[parser.offset :].removesuffix("."):
        message = f"{quote_text(remainder)} is left over. A prediction is one comparison"
        raise parser.create_error(f"{message}; state a second for another.")
    if not left.references and not right.references:
        raise DesignError(f"One side must be a probe, {_EXAMPLE_HINT}", location)
    left_operand, right_operand = parser.resolve_operands(left, right)
    hypothesis = Hypothesis(left_operand, operator, right_operand)
    if hypothesis.left == hypothesis.right:
        raise DesignError(f"Both sides are {hypothesis.left.label}.", location)
    return hypothesis


def parse_hypotheses(design: Design, predict: str | Sequence[str] = ()) -> list[Hypothesis]:
    """Parse `predict`, or the design's `@predict` directives if `predict` is empty."""
    texts = [predict] if isinstance(predict, str) else predict
    directives = [directive for directive in design.directives if directive.name == "predict"]
    if (hypothesis_count := len(texts or directives)) > MAX_HYPOTHESES:
        raise DesignError(
            f"Too many: {hypothesis_count:,} predictions, and the limit is {MAX_HYPOTHESES}."
        )
    if not texts:
        return [
            parse_hypothesis(directive.text, design, directive.location) for directive in directives
        ]
    return [_parse_argument(text, design) for text in texts]


def require_hypotheses(design: Design, predict: str | Sequence[str] = ()) -> list[Hypothesis]:
    """Call `parse_hypotheses`, and raise a DesignError if there is no hypothesis."""
    if hypotheses := parse_hypotheses(design, predict):
        return hypotheses
    if not (probes := list_probes(design)):
        raise DesignError(NO_PROBES_MESSAGE)
    first, last = (format_probe(probe, design) for probe in (probes[0], probes[-1]))
    example = f"{first} < {last}" if first != last else f"{first} > 0"
    raise DesignError(f"The design states no prediction. Add one, as in: @predict={example}")


def _parse_argument(text: str, design: Design) -> Hypothesis:
    """Parse a hypothesis passed as an argument, quoting `text` in any error message."""
    try:
        return parse_hypothesis(text, design)
    except DesignError as error:
        raise DesignError(f"{quote_text(text)}, column {error.column}: {error.message}") from None
