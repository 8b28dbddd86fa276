"""Names for the values that have none in the source, and cannot stay inside one expression."""

from collections import Counter
from collections.abc import Sequence

from rtl_gen.hdl.identifiers import Namespace
from rtl_gen.hdl.netlist import (
    LONGEST_CONSTANT,
    Assignment,
    Bits,
    Choice,
    Constant,
    Expression,
    Module,
    Operation,
    Statement,
    Wire,
    Word,
    operands_of,
)

_NOUNS = {"+": "sum", "-": "difference", "mux": "choice", "cat": "bits"}


def name_shared_values(module: Module, names: Namespace) -> None:
    """A value that is used once stays in its expression. Any other is named after its first
    reader, and so is a sum whose low bits are dropped, since Verilog cannot index one."""
    uses = _count_uses(module)
    named: dict[Operation, Wire] = {}
    assignments, module.assignments = module.assignments, []

    def name(value: Expression, wish: str) -> Wire:
        module.wires.append(wire := Wire(names.claim(wish), value.width))
        module.assignments.append(Assignment(Bits.of(wire), value))
        return wire

    def fold(value: Expression, reader: str, needs_name: bool = False) -> Expression:
        match value:
            case Constant() if value.value and value.width > LONGEST_CONSTANT:
                return Bits.of(name(value, f"{reader}_table"))
            case Word():
                return Word(value.memory, fold(value.address, reader), value.width)
            case Operation(operator="top", operands=[whole]):
                bits = fold(whole, reader, needs_name=True)
                assert isinstance(bits, Bits)
                return Bits(bits.wire, whole.width - value.width, value.width)
            case Operation() if value not in named:
                operands = [fold(operand, reader) for operand in value.operands]
                folded = Operation(value.operator, operands, value.width)
                is_short = value.operator in ("~", "repeat") and isinstance(operands[0], Bits)
                if not needs_name and (uses[value] == 1 or is_short):
                    return folded
                noun = _NOUNS.get(value.operator, "term")
                named[value] = name(folded, f"{reader}_{noun}")
        return Bits.of(named[value]) if isinstance(value, Operation) else value

    def fold_block(block: Sequence[Statement]) -> None:
        for statement in block:
            if isinstance(statement, Choice):
                for index, (condition, body) in enumerate(statement.branches):
                    statement.branches[index] = condition and fold(condition, _target(body)), body
                    fold_block(body)
                continue
            target = fold(statement.target, statement.target.name)
            assert isinstance(target, Bits | Word)
            statement.target, statement.value = target, fold(statement.value, target.name)

    for assignment in assignments:
        fold_block([assignment])
        module.assignments.append(assignment)
    for instance in module.instances:
        for port, value in instance.inputs.items():
            if not isinstance(value, Constant):
                instance.inputs[port] = fold(value, f"{instance.name}_{port}")
    fold_block(module.clocked)


def _count_uses(module: Module) -> Counter[Operation]:
    uses: Counter[Operation] = Counter()
    waiting = list(module.reads())
    while waiting:
        value = waiting.pop()
        if isinstance(value, Operation):
            uses[value] += 1
            if uses[value] > 1:
                continue
        waiting += operands_of(value)
    return uses


def _target(block: Sequence[Statement]) -> str:
    first = block[0]
    return _target(first.branches[0][1]) if isinstance(first, Choice) else first.target.name
