"""Compares what was sent to a calculator by its result. Nothing is executed."""

import ast
import math
import operator

_MOST_CHARACTERS = 300
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


def is_the_same_sum(one: object, other: object) -> bool:
    texts = [str(each).strip() for each in (one, other)]
    if max(map(len, texts)) > _MOST_CHARACTERS:
        return False
    try:
        return math.isclose(*(_value(ast.parse(text, mode="eval").body) for text in texts))
    except (SyntaxError, ValueError, ArithmeticError):
        return False


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return float(_OPERATORS[type(sign)](_value(left), _value(right)))
    raise ValueError("It is not plain arithmetic.")
