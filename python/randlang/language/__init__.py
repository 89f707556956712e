"""`Language`, and its two kinds: that of a `Grammar`, and that of a list of rules."""

from .common import Language, require_language
from .dense import DenseLanguage
from .rules import Rule, RuleLanguage

__all__ = ["DenseLanguage", "Language", "Rule", "RuleLanguage", "require_language"]
