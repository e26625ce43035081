"""An optional language-model judge, for what rules cannot see."""
