"""Parse lme4-style formulas. Nothing in a formula is ever run as code."""

import re
from dataclasses import dataclass
from itertools import product

from latentbold.core import expressions
from latentbold.core.errors import InputError

LABELLING = ("factor", "as.factor")
FUNCTIONS = (*LABELLING, "scale", "log", "sqrt", "I")
MAX_TERMS = 128
MAX_BRACKETS = 50
_NAME = r"[^\W\d][\w.]*(?:\[[^\]]*\])?"
_COLUMN = rf"`[^`]+`|{_NAME}"
_TOKEN = re.compile(rf"""{_COLUMN}|'[^']*'|"[^"]*"|\d+(?:\.\d+)?|\|\||\*\*|\S""")


@dataclass(frozen=True)
class Variable:
    """A column, or one of FUNCTIONS applied to an expression of columns."""

    argument: str
    function: str = ""

    def __str__(self) -> str:
        return f"{self.function}({self.argument})" if self.function else self.argument

    @property
    def expression(self) -> str:
        """The argument in the notation of `latentbold.core.expressions`."""
        return self.argument.replace("^", "**") if self.function else f"`{self.argument}`"

    @property
    def columns(self) -> list[str]:
        return expressions.names(self.expression)


Term = tuple[Variable, ...]  # The intercept is the empty term.


def term_label(term: Term) -> str:
    return ":".join(map(str, term)) or "(Intercept)"


@dataclass(frozen=True)
class RandomTerm:
    """Effects that vary together over the levels of a grouping factor."""

    terms: tuple[Term, ...]
    group: Term


@dataclass(frozen=True)
class Formula:
    response: Variable
    fixed: tuple[Term, ...]
    random: tuple[RandomTerm, ...]
    failures: Variable | None = None  # in `cbind(response, failures)`

    @property
    def outcomes(self) -> list[Variable]:
        return [self.response, self.failures] if self.failures else [self.response]

    @property
    def outcome_label(self) -> str:
        return f"cbind({self.response.argument}, {self.failures.argument})" if self.failures else str(self.response)

    @property
    def interacting(self) -> list[str]:
        """The predictors in fixed interactions."""
        return list(dict.fromkeys(str(variable) for term in self.fixed if len(term) > 1 for variable in term))

    @property
    def predictors(self) -> list[Variable]:
        terms = [*self.fixed, *(term for part in self.random for term in part.terms)]
        return list(dict.fromkeys(variable for term in terms for variable in term))

    @property
    def variables(self) -> list[Variable]:
        groups = [variable for part in self.random for variable in part.group]
        return list(dict.fromkeys([*self.outcomes, *self.predictors, *groups]))

    @property
    def expressions(self) -> list[str]:
        return [variable.expression for variable in self.variables]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for variable in self.variables for column in variable.columns))


def parse_formula(text: str) -> Formula:
    """Read `y ~ a * b + (1 + a | group)`, expanding operators as R does."""
    return _Parser(text).formula()


class _Parser:
    """Recursive descent with R's precedence: `+ -`, then `* /`, then `:`, then `^`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(_TOKEN.finditer(text))
        self.position = 0
        self.random: list[RandomTerm] = []
        self.seen: list[Variable] = []
        # As in R, a 0 or 1 sets the intercept from within any brackets, and the last one counts.
        self.intercept = True
        self.adding = True

    def error(self, problem: str) -> InputError:
        return InputError(f"In the formula '{self.text}': {problem}.")

    def peek(self) -> str:
        return self.tokens[self.position].group() if self.position < len(self.tokens) else ""

    def take(self, *options: str) -> str:
        token = self.peek()
        if token not in options:
            return ""
        self.position += 1
        return token

    def unexpected(self, wanted: str) -> InputError:
        found = f"'{self.peek()}'" if self.peek() else "the end"
        return self.error(f"expected {wanted} but found {found}")

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected(f"'{token}'")

    def formula(self) -> Formula:
        if self.text.count("(") > MAX_BRACKETS:
            raise self.error(f"there are more than {MAX_BRACKETS} brackets")
        response, failures = self.counts() if self.take("cbind") else (self.variable(), None)
        self.expect("~")
        fixed = self.effects(top=True)
        if self.peek():
            raise self.unexpected("'+'")
        if not self.random:
            raise self.error("there is no random term; add one such as '+ (1 | subject)'")
        if not fixed:
            raise self.error("there is no fixed term, not even an intercept")
        formula = Formula(response, fixed, tuple(self.random), failures)
        for outcome in formula.outcomes:
            if outcome in formula.predictors:
                raise self.error(f"'{outcome}' is both the outcome and a predictor")
        pairs = [(frozenset(term), frozenset(part.group)) for part in self.random for term in part.terms]
        if len(set(pairs)) < len(pairs):
            raise self.error("two random terms hold the same effect of one group; start the second with '0 +'")
        return formula

    def ordered(self, terms: list[Term]) -> tuple[Term, ...]:
        """Terms by degree, and variables by first mention, so that columns get the names that R gives them."""
        return tuple(sorted((tuple(sorted(term, key=self.seen.index)) for term in terms), key=len))

    def distinct(self, terms: list[Term]) -> list[Term]:
        unique: dict[frozenset[Variable], Term] = {}
        for term in terms:
            unique.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
        if len(unique) > MAX_TERMS:
            raise self.error(f"it expands to more than {MAX_TERMS} terms")
        return list(unique.values())

    def crossed(self, left: list[Term], right: list[Term]) -> list[Term]:
        return self.distinct([a + b for a, b in product(left, right)])

    def effects(self, top: bool = False) -> tuple[Term, ...]:
        """The fixed terms, or those before a bar, with their intercept."""
        self.intercept = True
        terms = self.sum(top)
        return self.ordered([(), *terms] if self.intercept else terms)

    def sum(self, top: bool = False) -> list[Term]:
        terms: list[Term] = []
        outer_adding = self.adding
        sign = self.take("+", "-") or "+"
        while sign:
            if top and sign == "+" and self.at_random_term():
                self.random_term()
            elif number := self.take("0", "1"):
                self.intercept = (outer_adding == (sign == "+")) == (number == "1")
            else:
                self.adding = outer_adding == (sign == "+")
                operand = self.product()
                self.adding = outer_adding
                if sign == "+":
                    terms = self.distinct(terms + operand)
                else:
                    terms = [term for term in terms if set(term) not in map(set, operand)]
            sign = self.take("+", "-")
        return terms

    def at_random_term(self) -> bool:
        depth = 0
        for token in (match.group() for match in self.tokens[self.position :]):
            depth += (token == "(") - (token == ")")
            if depth == 0:
                break
            if depth == 1 and token in ("|", "||"):
                return True
        return False

    def random_term(self) -> None:
        self.expect("(")
        outer, self.seen = (self.seen, self.intercept), []
        terms = self.effects()
        bar = self.take("|", "||")
        if not bar:
            raise self.unexpected("'|'")
        groups = self.sum()
        self.expect(")")
        self.seen, self.intercept = outer
        if not terms or not groups:
            raise self.error("a random term needs effects before its bar and a column after it")
        parts = [(term,) for term in terms] if bar == "||" else [terms]
        self.random += [RandomTerm(part, group) for group in groups for part in parts]

    def product(self) -> list[Term]:
        terms = self.interaction()
        while operator := self.take("*", "/"):
            right = self.interaction()
            if operator == "*":
                terms = self.distinct(terms + right + self.crossed(terms, right))
            else:
                terms = self.distinct(terms + self.crossed([sum(terms, ())], right))
        return terms

    def interaction(self) -> list[Term]:
        terms = self.power()
        while self.take(":"):
            terms = self.crossed(terms, self.power())
        return terms

    def power(self) -> list[Term]:
        if self.take("("):
            base = self.sum()
            if self.peek() in ("|", "||"):
                raise self.error("a random term must stand alone, as in '+ (1 | subject)'")
            self.expect(")")
        else:
            self.seen.append(self.variable())
            base = [(self.seen[-1],)]
        if not self.take("^", "**"):
            return base
        if len(base) < 2:
            raise self.error("'^' crosses a sum of terms; for a square write I(x^2)")
        degree = self.take(*"123456789")
        if not degree:
            raise self.unexpected("a degree from 1 to 9")
        terms = base
        for _ in range(int(degree) - 1):
            terms = self.distinct(terms + self.crossed(terms, base))
        return terms

    def variable(self) -> Variable:
        name = self.peek()
        if not re.fullmatch(_COLUMN, name):
            raise self.unexpected("a column name")
        self.position += 1
        if not self.take("("):
            return Variable(name.strip("`"))
        if name not in FUNCTIONS:
            raise self.error(
                f"'{name}()' is not supported; use {', '.join(FUNCTIONS)}, or compute a column under data.derived"
            )
        argument = self.argument()
        if self.peek() == ",":
            raise self.error(f"'{name}()' takes one argument here; compute a column under data.derived instead")
        self.expect(")")
        return Variable(argument, name)

    def argument(self) -> str:
        """The text up to the next comma or closing bracket of this call."""
        start, depth = self.tokens[self.position - 1].end(), 0
        while depth or self.peek() not in (",", ")"):
            if not self.peek():
                raise self.unexpected("')'")
            depth += (self.peek() in ("(", "[")) - (self.peek() in (")", "]"))
            self.position += 1
        return self.text[start : self.tokens[self.position].start()].strip()

    def counts(self) -> tuple[Variable, Variable]:
        """The successes and failures of `cbind`, each a column or an expression."""
        arguments = []
        for opening in "(,":
            self.expect(opening)
            text = self.argument()
            arguments.append(Variable(text.strip("`")) if re.fullmatch(_COLUMN, text) else Variable(text, "I"))
        self.expect(")")
        return arguments[0], arguments[1]
