"""What every subtyping method returns, draws and saves."""
