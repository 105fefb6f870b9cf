"""Atoms and expressions, checked against the variables that their statement binds."""

from collections.abc import Sequence

from samewise.errors import did_you_mean
from samewise.language import numbers
from samewise.language.signatures import Kind, Signature
from samewise.language.source import Node
from samewise.language.syntax import (
    Atom,
    Binding,
    BuiltIn,
    Call,
    Cardinality,
    Comparison,
    Constant,
    Derived,
    Expression,
    Predicate,
    PredicateName,
    Summed,
    Table,
    Type,
    Variable,
    Wildcard,
)
from samewise.language.vocabulary import AGGREGATES, Vocabulary

_TYPES = {Kind.TEXT: Type.TEXT, Kind.TEXTS: Type.TEXT, Kind.NUMBER: Type.NUMBER}
_WORDS = {Type.TEXT: "text", Type.NUMBER: "a number"}


def type_of(expression: Expression) -> Type:
    if isinstance(expression, Variable | Call):
        return expression.type
    is_text = isinstance(expression, Constant) and isinstance(expression.value, str)
    return Type.TEXT if is_text else Type.NUMBER


def is_variable(node: Node) -> bool:
    return node.kind == "NAME" and node.text != "_"


class Scope:
    """The variables of one rule or clause. Bind them first, then translate.

    An argument that is an expression becomes a fresh variable, and `implied` gains the condition on it.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.bound: dict[str, Variable] = {}
        self.summed: dict[str, Variable] = {}
        self.implied: list[Binding | Comparison] = []
        self._fresh: dict[tuple[Expression, bool], Variable] = {}

    def bind(self, name: Node, type: Type) -> Variable:
        return self.bound.setdefault(name.text, _variable(name, type))

    def bind_arguments(self, call: Node, *, sums: bool = False) -> None:
        """Bind the variables that are whole arguments of an atom or a built-in relation."""
        for argument, type in self._columns(call):
            if argument and is_variable(argument) and type:
                self.bind(argument, type)
            elif argument and argument.kind == "summed" and type and sums:
                name = argument.children[1]
                if name.text in self.summed:
                    raise name.error(f"{name.text} is summed twice. Give each sum its own variable.")
                self.summed[name.text] = _variable(name, type)

    def inputs(self, node: Node) -> set[str]:
        """The variables that an expression reads."""
        if node.kind == "call":
            return {name for part, type in self._columns(node) if part and type for name in self.inputs(part)}
        return {node.text} if is_variable(node) else set().union(*map(self.inputs, node.children))

    def element_of(self, texts: Expression) -> Variable:
        """A fresh variable that ranges over a function's results."""
        variable = Variable(f"_{len(self.implied) + 1}", Type.TEXT)
        self.implied.append(Binding(variable, texts, several=True))
        return variable

    def atom(self, call: Node, *, binds: bool, wildcards: bool = True) -> Atom:
        predicate = self.vocabulary.predicate(call.children[0])
        arguments: list[Variable | Constant | Wildcard | Summed] = []
        for node, type in zip(_by_column(call, predicate), predicate.types, strict=True):
            if node and node.kind == "summed":
                if not binds or node.children[1].text not in self.summed:
                    raise node.error("A sum can only be an item of an arithmetic rule. Remove the +.")
                arguments.append(Summed(self.summed[node.children[1].text]))
                continue
            arguments.append(self._argument(node, type, binds))
            if arguments[-1] == Wildcard() and (not wildcards or self.vocabulary.is_inferred(predicate.name)):
                raise (node or call).error(f"_ does not say which {predicate.name} is meant. Use a variable.")
        return Atom(predicate.name, tuple(arguments))

    def observed(self, call: Node, where: str) -> None:
        """Refuse an atom whose value is to be inferred."""
        name = self.vocabulary.predicate(call.children[0]).name
        if self.vocabulary.is_inferred(name):
            raise call.error(f"{name} is inferred, so it cannot be {where}. Use it as an atom of a rule.")

    def relation(self, call: Node) -> BuiltIn:
        signature = self._signature(call)
        if signature.result:
            example = "T in" if signature.result is Kind.TEXTS else "X ="
            name = call.children[0].text
            raise call.error(f"{name} gives a value, not a condition. Use it as in {example} {name}(...).")
        arguments = [
            self._argument(node, _TYPES[kind], True) if kind in _TYPES else self._fixed(node, kind, signature)
            for node, kind in zip(call.children[1:], signature.parameters, strict=False)
        ]
        return BuiltIn(call.children[0].text, tuple(arguments))

    def typed(self, node: Node, wanted: Type) -> Expression:
        """An expression of one type. PSL quotes its numbers, so a quoted one is converted."""
        if wanted is Type.NUMBER and node.kind == "STRING":
            return Constant(numbers.number(node))
        expression = self.expression(node)
        if type_of(expression) is wanted:
            return expression
        shown = node.text or "..."
        if node.source.plain:
            advice = "Give its columns one type, or use another variable."
        elif wanted is Type.NUMBER:
            advice = f"Write number({shown}) to read it as one."
        else:
            advice = (
                f"Write '{shown}'." if node.kind == "NUMBER" else "Read the text with number(...) instead."
            )
        found = _WORDS[type_of(expression)]
        raise node.error(f"{node.text or 'This'} is {found}, but {_WORDS[wanted]} is needed here. {advice}")

    def expression(self, node: Node) -> Expression:
        match node.kind:
            case "group":
                return self.expression(node.children[0])
            case "NUMBER":
                return Constant(numbers.number(node))
            case "STRING":
                return Constant(node.unquoted)
            case "NAME":
                return self._use(node)
            case "CARDINALITY":
                if (name := node.text[1:-1].strip()) not in self.summed:
                    raise node.error(f"|{name}| counts a sum over {name}. Write +{name} in an atom.")
                return Cardinality(name)
            case "sum" | "minus":
                terms = [(sign, self.amount(term)) for sign, term in numbers.signed_terms(node)]
                return numbers.total(terms, node)
            case "product":
                left, operator, right = node.children
                return numbers.combine(operator.text, self.amount(left), self.amount(right), operator)
            case "extreme":
                word, *operands = node.children
                if word.text not in ("@Min", "@Max") or len(operands) != 2:
                    raise node.error("Write @Min[a, b] or @Max[a, b], in that case and with two arguments.")
                first, second = map(self.amount, operands)
                return numbers.combine(word.text[1:].lower(), first, second, node)
            case "call":
                return self._value(node) if self.vocabulary.is_atom(node) else self.call(node, several=False)
        raise node.error("A value is needed here: a variable, a number, a quoted text or a calculation.")

    def amount(self, node: Node) -> Expression:
        """A number to calculate with."""
        if node.kind in ("NAME", "STRING"):
            node.refuse_in_psl("A coefficient is made of numbers, |V|, @Min and @Max. Put this in an atom.")
        return self.typed(node, Type.NUMBER)

    def call(self, node: Node, *, several: bool) -> Expression:
        """A built-in function, which gives `several` texts or else one value."""
        name, signature = node.children[0].text, self._signature(node)
        if signature.result is None:
            raise node.error(f"{name} is a condition and has no value. Join it to the others with &.")
        if several and signature.result is not Kind.TEXTS:
            raise node.error(f"{name} gives one value. Write = in place of in.")
        if not several and signature.result is Kind.TEXTS:
            raise node.error(f"{name} gives several texts. Range over them with T in {name}(...).")
        arguments = [
            self.typed(part, _TYPES[kind]) if kind in _TYPES else self._fixed(part, kind, signature)
            for part, kind in zip(node.children[1:], signature.parameters, strict=False)
        ]
        match arguments:
            case [Constant() as first, Constant() as second] if name in numbers.OPERATIONS:
                return numbers.combine(name, first, second, node)
        return Call(name, tuple(arguments), _TYPES[signature.result])

    def _use(self, name: Node) -> Variable:
        if name.text in self.bound:
            return self.bound[name.text]
        if name.text == "_":
            raise name.error("_ stands for any value of a column, so it has none here. Use a variable.")
        if name.text in self.summed:
            raise name.error(f"{name.text} is summed, so only its own filter can use it.")
        raise name.error(
            f"Nothing says which values {name.text} takes. Use it in a plain atom of the body, or quote it "
            f"if it is a constant.{did_you_mean(name.text, self.bound)}"
        )

    def _value(self, call: Node) -> Atom:
        call.refuse_in_psl("PSL has no place for an atom here. Make it a literal or an item of its own.")
        self.observed(call, "part of a calculation")
        predicate = self.vocabulary.predicate(call.children[0])
        if not isinstance(predicate, Derived):
            raise call.error(f"{predicate.name} is a table and has no value. Bind a column in the body.")
        return self.atom(call, binds=False, wildcards=False)

    def _argument(self, node: Node | None, type: Type, binds: bool) -> Variable | Constant | Wildcard:
        if node is None:
            return Wildcard()
        if not is_variable(node) and node.kind != "STRING":
            node.refuse_in_psl("In PSL an argument is a variable, or a constant in quotes, such as '1'.")
            if node.text == "_":
                return Wildcard()
        expression = self.typed(node, type)
        if isinstance(expression, Variable | Constant):
            return expression
        if (expression, binds) not in self._fresh:
            fresh = self._fresh[expression, binds] = Variable(f"_{len(self.implied) + 1}", type)
            self.implied.append(Comparison("=", fresh, expression) if binds else Binding(fresh, expression))
        return self._fresh[expression, binds]

    def _fixed(self, node: Node, kind: Kind, signature: Signature) -> Constant | PredicateName:
        """An argument that is the same for every substitution."""
        if kind is Kind.SETTING and not is_variable(node):
            if isinstance(setting := self.amount(node), Constant):
                return setting
        elif kind is Kind.ENTITY and is_variable(node):
            return PredicateName(self.vocabulary.entity(node))
        elif kind is Kind.PREDICATE and is_variable(node):
            predicate = self.vocabulary.predicate(node)
            if isinstance(predicate, Derived):
                wanted = tuple(_TYPES[column] for column in signature.reads)
                if wanted and predicate.types != wanted:
                    raise node.error(f"{predicate.name} must have the columns ({column_types(wanted)}) here.")
                if not wanted and predicate.types[-1] is not Type.TEXT:
                    raise node.error(f"{predicate.name} must end in a text column here.")
                return PredicateName(predicate.name)
        raise node.error(f"This argument must be {kind.value}.")

    def _signature(self, call: Node) -> Signature:
        name, given = call.children[0].text, len(call.children) - 1
        if name in AGGREGATES and (given == 1 or name not in self.vocabulary.signatures):
            raise call.error(
                f"{name} of one argument sums up many atoms, so it must be a whole argument of a "
                "definition's head, or its whole value. Give it a define of its own."
            )
        signature = self.vocabulary.signatures[name]
        most = len(signature.parameters)
        if not most - signature.optional <= given <= most:
            optional = f" The last {signature.optional} may be left out." if signature.optional else ""
            kinds = ", ".join(kind.value for kind in signature.parameters)
            raise call.error(f"{name} takes {_arguments(most)} ({kinds}), not {given}.{optional}")
        return signature

    def _columns(self, call: Node) -> list[tuple[Node | None, Type | None]]:
        if self.vocabulary.is_atom(call):
            predicate = self.vocabulary.predicate(call.children[0])
            return list(zip(_by_column(call, predicate), predicate.types, strict=True))
        types = map(_TYPES.get, self._signature(call).parameters)
        return list(zip(call.children[1:], types, strict=False))


def column_types(types: Sequence[Type]) -> str:
    return ", ".join(type.value for type in types)


def _arguments(count: int) -> str:
    return f"{count} argument{'s' * (count != 1)}"


def _variable(name: Node, type: Type) -> Variable:
    if name.text.startswith("_"):
        raise name.error("A variable starts with a letter. Remove the _.")
    return Variable(name.text, type)


def _by_column(call: Node, predicate: Predicate) -> Sequence[Node | None]:
    """An atom's arguments in the order of its columns, with None for those of a table that it leaves out."""
    arguments, named = call.children[1:], call.parts("named")
    if not named:
        if len(arguments) != len(predicate.types):
            is_table = isinstance(predicate, Table)
            advice = f" Or name its columns, as in {predicate.name}(column: X)." if is_table else ""
            count = _arguments(len(predicate.types))
            raise call.error(f"{predicate.name} takes {count}, not {len(arguments)}.{advice}")
        return arguments
    if not isinstance(predicate, Table):
        raise named[0].error(
            f"Only a table's columns have names. Give {predicate.name} its arguments in order."
        )
    by_name: dict[str, Node | None] = dict.fromkeys(column.casefold() for column in predicate.columns)
    for argument in arguments:
        if argument.kind != "named":
            raise argument.error("Name every column of this atom, as in column: X, or none.")
        column = argument.children[0].unquoted
        if column.casefold() not in by_name:
            advice = did_you_mean(column, predicate.columns) or " Add it to the table's declaration."
            raise argument.error(f"The table {predicate.name} has no column {column}.{advice}")
        if by_name[column.casefold()]:
            raise argument.error(f"The column {column} is given twice. Remove one.")
        by_name[column.casefold()] = argument.children[1]
    return list(by_name.values())
