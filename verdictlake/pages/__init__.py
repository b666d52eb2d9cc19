"""The Streamlit workbench. A page is a module here that defines a `Page`."""
