from impulse import TagExpression, TagOp, TagSelector

__all__ = ["TagExpression", "TagOp", "TagSelector"]
