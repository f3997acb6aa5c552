"""The paper's captioner: Up-Down over region features, trained from nothing."""
