"""The `aclnn` calls that the toolkit generates from an operator's definition, and the objects that they take."""
