"""Preprocessing raw scans."""
