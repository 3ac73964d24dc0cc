"""The cube core's instructions, and the copies that change a matrix's layout."""
