"""Word trees and shared structure, on the pages Trees, Languages and Models."""
