"""What the releases printed and stored. record.py wrote the JSON files, and e2e/test_released*.py read them."""
