"""Examinations as plain functions: a cube or arrays in, a frozen result out."""
