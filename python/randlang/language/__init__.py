"""`Language`, and its kinds: that of a `Grammar`, of a list of rules, and of a layered grammar."""

from .common import Language, require_language
from .dense import DenseLanguage
from .layered import LayeredLanguage
from .rules import Rule, RuleLanguage

__all__ = ["DenseLanguage", "Language", "LayeredLanguage", "Rule", "RuleLanguage", "require_language"]
